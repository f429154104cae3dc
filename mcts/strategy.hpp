#pragma once

#include "mcts/walk.hpp"

namespace lora::mcts {

struct Outcome {
  double speedup = 0;  ///< Zero if the schedule was rejected.
  double reward = 0;   ///< What the strategy maximizes. It is zero for the worst outcome.
};

/// Proposes whole schedules, and is told how they did, in any order.
class Strategy {
 public:
  virtual ~Strategy() = default;

  /// Empty if this try found nothing. A schedule may come twice, and is then not measured again.
  virtual std::optional<Walk> propose() = 0;

  /// A resumed search also reports schedules that it has not proposed.
  virtual void report(const Walk& walk, const Outcome& outcome) = 0;
};

}  // namespace lora::mcts
