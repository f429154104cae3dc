#pragma once

#include "evaluator/learned_model.hpp"
#include "mcts/rung.hpp"
#include "mcts/tree.hpp"

namespace lora::mcts {

/// The most promising leaves that are not measured yet. A leaf is worth the gain that the model
/// expects of it over the best plan that can serve the same calls.
class Frontier {
 public:
  struct Entry {
    Options path;  ///< From the root. The walk itself would hold a program for each step.
    const evaluator::Sketch* sketch;
    Rung rung;
    uint64_t topic;
    double favour;  ///< Its worth is multiplied by this.
    std::optional<double> worth{};
  };

  void add(const Walk& walk, const evaluator::Sketch& sketch, uint64_t topic, double favour = 1);
  void note(Rung rung, double speedup) { records_.note(rung, speedup); }

  /// The speedup that the rung's calls have already, from some plan or from the library.
  double bar(Rung rung) const { return std::max(1.0, records_.covering(rung)); }

  /// Values every leaf, or only the new ones, and forgets the least promising. Returns the best, or
  /// null.
  const Entry* rank(const evaluator::LearnedModel& model, const Tree& tree, bool afresh = true);
  void drop_best() { entries_.erase(entries_.begin()); }

 private:
  std::vector<Entry> entries_;
  Records records_;
};

}  // namespace lora::mcts
