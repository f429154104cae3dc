#include "mcts/climb.hpp"

#include <cmath>

namespace lora::mcts {
namespace {

constexpr int kMaxSweeps = 3;

/// Settles near ties in favour of the likelier choices, which other changes may need.
double merit(const Walk& walk, double score) {
  constexpr double kWeight = 0.003;
  for (const Walk::Choice& choice : walk.choices()) score *= std::pow(2 * choice.appeal, kWeight);
  return score;
}

}  // namespace

Walk climb(const Space& space, Walk start, const std::function<double(const Walk&)>& score,
           const std::function<size_t(const Decision&, const std::vector<size_t>&)>& choose) {
  Walk best = std::move(start);
  double best_merit = merit(best, score(best));
  const auto as_before = [&](const Decision& decision, const std::vector<size_t>& options) {
    const std::optional<size_t> same = best.same_choice(decision, options);
    return same ? *same : choose(decision, options);
  };
  bool improved = true;
  for (int sweep = 0; sweep < kMaxSweeps && std::exchange(improved, false); ++sweep) {
    for (Walk prefix(space); prefix.decision() != nullptr;) {
      const size_t depth = prefix.choices().size();
      for (size_t option = 0; option < prefix.decision()->options.size(); ++option) {
        if (option == best.choices()[depth].option) continue;
        Walk changed = prefix;
        if (!changed.take(option) || !changed.finish(as_before)) continue;
        const double found = merit(changed, score(changed));
        if (found <= best_merit) continue;
        best = std::move(changed);
        best_merit = found;
        improved = true;
      }
      prefix.take(best.choices()[depth].option);
    }
  }
  return best;
}

}  // namespace lora::mcts
