// The simpler searches that MCTS is compared with. They learn from measurements alone.
#pragma once

#include <deque>

#include "mcts/dice.hpp"
#include "mcts/strategy.hpp"

namespace lora::mcts {

struct Tuning {
  bool by_priors = true;  ///< Whether a random decision follows the priors, or is uniform.
  size_t starts = 8;      ///< Random schedules to begin with.
  size_t width = 1;       ///< Of the beam, or of the population.
  size_t mutations = 1;   ///< Decisions that are changed in a child.
};

class RandomSearch : public Strategy {
 public:
  RandomSearch(Walk root, uint64_t seed, const Tuning& tuning)
      : root(std::move(root)), dice(seed), tuning(tuning) {}

  std::optional<Walk> propose() override { return root.finished(at_random()); }
  void report(const Walk& walk, const Outcome& outcome) override;

 protected:
  struct Scored {
    Walk walk;
    double reward;
  };

  Chooser at_random();

  Walk root;
  Dice dice;
  Tuning tuning;
  std::vector<Scored> fittest;  ///< The best `width` distinct schedules, best first.
  size_t reported = 0;
};

/// Goes down the decisions, trying each option of one in each schedule of the beam with the rest
/// kept as it was. It sweeps again until that gains nothing, and then starts afresh.
class BeamSearch final : public RandomSearch {
 public:
  using RandomSearch::RandomSearch;

  std::optional<Walk> propose() override;

 private:
  void expand();

  std::deque<Walk> queue_;
  size_t depth_ = 0;
  double before_sweep_ = 0;  ///< The best reward.
};

/// Steady-state evolution: parents by tournament, uniform crossover by topic, and mutation.
class Evolution final : public RandomSearch {
 public:
  using RandomSearch::RandomSearch;

  std::optional<Walk> propose() override;

 private:
  const Walk& parent();
};

}  // namespace lora::mcts
