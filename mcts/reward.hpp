#pragma once

#include <array>
#include <string_view>

namespace lora::mcts {

/// What a search maximizes. The file is chosen by speed whichever it is.
struct Reward {
  enum class Kind { kSpeedup, kMilestone, kProfile };
  static constexpr std::array kNames{"speedup", "milestone", "profile"};

  Kind kind = Kind::kSpeedup;
  double compiled = 1;  ///< The speedup of torch.compile, for the last milestone.

  /// A `speedup` of zero is a rejection. `utilization` is of each kernel's busiest unit.
  double of(double speedup, double utilization) const {
    constexpr double kLead = 1.05;
    constexpr double kUtilizationShare = 0.25;
    if (kind == Kind::kSpeedup) return speedup;
    if (kind == Kind::kProfile) return speedup * (1 + kUtilizationShare * (utilization - 1));
    return speedup == 0 ? -1 : speedup < kLead ? 1 : speedup < kLead * compiled ? 2 : 3;
  }

  double worst() const { return of(0, 0); }
};

}  // namespace lora::mcts
