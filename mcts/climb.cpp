#include "mcts/climb.hpp"

#include <cmath>

namespace lora::mcts {
namespace {

constexpr int kMaxSweeps = 3;

/// Settles near ties in favour of the likelier choices, which other changes may need.
double merit(const Walk& walk, double score) {
  constexpr double kWeight = 0.003;
  for (const Walk::Choice& choice : walk.choices())
    score *= std::pow(2 * choice.taken().appeal, kWeight);
  return score;
}

/// `base` with another option at one decision.
std::optional<Walk> changed(const Walk& base, size_t depth, size_t option, const Chooser& choose) {
  Walk walk = base.prefix(depth);
  if (option == base.choices()[depth].option || !walk.take(option)) return std::nullopt;
  return walk.finished(base.habits(choose));
}

/// A change often makes a plan worthless for want of one later step, such as a promotion.
Walk mended(Walk walk, size_t depth, const Score& score, const Chooser& choose) {
  while (score(walk) == 0 && ++depth < walk.choices().size()) {
    const Walk::Choice& choice = walk.choices()[depth];
    if (!choice.decision().major || choice.taken().action || choice.option > 2) continue;
    const std::optional<Walk> other = changed(walk, depth, choice.option - 1, choose);
    if (other && score(*other) > 0) return *other;
  }
  return walk;
}

}  // namespace

Walk climb(Walk start, const Score& score, const Chooser& choose) {
  Walk best = std::move(start);
  double best_merit = merit(best, score(best));
  // A decision is settled once every one has been reopened since the last gain.
  size_t settled = 0;
  for (int sweep = 0; sweep < kMaxSweeps; ++sweep) {
    for (size_t depth = 0; depth < best.choices().size() && ++settled <= best.choices().size();
         ++depth) {
      for (const size_t option : best.choices()[depth].decision().all_options()) {
        const std::optional<Walk> other = changed(best, depth, option, choose);
        if (!other) continue;
        Walk whole = mended(*other, depth, score, choose);
        const double found = merit(whole, score(whole));
        if (found <= best_merit) continue;
        best = std::move(whole);
        best_merit = found;
        settled = 1;
      }
    }
  }
  return best;
}

}  // namespace lora::mcts
