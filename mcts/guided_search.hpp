#pragma once

#include <deque>

#include "mcts/frontier.hpp"
#include "mcts/sketchbook.hpp"

namespace lora::mcts {

/// MCTS whose simulations are scored by the cost model. Only the most promising of their leaves is
/// measured, and each measurement corrects the model.
class GuidedSearch final : public Strategy {
 public:
  /// Unless it `learns`, the model stays analytical.
  GuidedSearch(Walk root, uint64_t seed, Sketchbook& sketches, bool learns);

  std::optional<Walk> propose() override;
  void report(const Walk& walk, const Outcome& outcome) override;

  /// Takes in the hints and the result of a search on the analytical model.
  void adopt(const Tree& rehearsal, const Walk& best);
  const Tree& tree() const { return tree_; }

  /// Learns from a figure of another run. It is never taken for a result.
  void remember(const evaluator::Sketch& sketch, double speedup,
                const evaluator::LearnedModel::Source& source);

  /// Has a schedule measured before any of the search's own.
  void open_with(const Walk& walk);

  /// Turns to the decisions of `leader` that can relieve what holds its kernels back.
  void heed(const Walk& leader, const evaluator::Profile& profile);

  /// Adds `base` with the options of these keys to the frontier, at `favour` times its worth.
  void suggest(const Walk& base, const std::vector<uint64_t>& keys, double favour);

 private:
  double estimate(const Walk& walk);
  Walk walk_of(const Frontier::Entry& entry) const;
  void simulate(const Walk* base, int count);

  Walk root_;
  Sketchbook& sketches_;
  bool learns_;
  evaluator::LearnedModel model_;
  Tree tree_;
  Frontier frontier_;
  std::deque<Walk> openings_;
  std::unordered_map<uint64_t, uint64_t> pending_;  ///< The topic that each proposal changed.
  Outcome best_{1, 1};
};

}  // namespace lora::mcts
