#include "mcts/guided_search.hpp"

#include <cmath>

namespace lora::mcts {

using namespace evaluator;

namespace {

/// For each measurement: from the tree's elites, and then from the most promising leaf, so that
/// changes which the model believes in are combined.
constexpr int kSimulations = 6;
constexpr int kFollowUps = 5;
/// What a decision gains in emphasis if it can relieve a kernel that takes the whole call.
constexpr double kRelief = 1;

}  // namespace

GuidedSearch::GuidedSearch(Walk root, uint64_t seed, Sketchbook& sketches, bool learns)
    : root_(std::move(root)),
      sketches_(sketches),
      learns_(learns),
      tree_(root_, seed, [this](const Walk& walk) { return estimate(walk); }) {}

double GuidedSearch::estimate(const Walk& walk) {
  return model_.speedup(sketches_.of(walk)) * best_.reward / best_.speedup;
}

Walk GuidedSearch::walk_of(const Frontier::Entry& entry) const {
  Walk walk = root_;
  for (const size_t option : entry.path) walk.take(option);
  return walk;
}

void GuidedSearch::simulate(const Walk* base, int count) {
  constexpr int kTriesForEach = 4;
  for (int tries = kTriesForEach * count; tries > 0 && count > 0; --tries) {
    const std::optional<Tree::Leaf> leaf = tree_.simulate(base);
    if (!leaf) continue;
    frontier_.add(leaf->walk, sketches_.of(leaf->walk), leaf->topic);
    --count;
  }
}

std::optional<Walk> GuidedSearch::propose() {
  if (!openings_.empty()) {
    Walk opening = std::move(openings_.front());
    openings_.pop_front();
    return opening;
  }
  simulate(nullptr, kSimulations);
  const Frontier::Entry* best = frontier_.rank(model_, tree_);
  if (best == nullptr) return std::nullopt;
  const Walk promising = walk_of(*best);
  simulate(&promising, kFollowUps);

  best = frontier_.rank(model_, tree_, /*afresh=*/false);
  Walk walk = walk_of(*best);
  pending_[walk.hash()] = best->topic;
  frontier_.drop_best();
  return walk;
}

void GuidedSearch::report(const Walk& walk, const Outcome& outcome) {
  const Rung rung = Rung::of(walk.program());
  // The profile's advice loses half its weight each time that it leads to a slower schedule.
  if (const auto changed = pending_.extract(walk.hash());
      changed && outcome.speedup < frontier_.bar(rung))
    tree_.emphasize(changed.mapped(), (1 + tree_.emphasis(changed.mapped())) / 2);
  frontier_.note(rung, outcome.speedup);
  if (outcome.speedup > best_.speedup) best_ = outcome;
  tree_.report(walk, outcome);
  if (const Sketch& sketch = sketches_.of(walk); learns_ && sketch.predicted > 0)
    model_.learn(sketch, outcome.speedup, {});
}

void GuidedSearch::adopt(const Tree& rehearsal, const Walk& best) {
  tree_.take_hints(rehearsal);
  if (tree_.enter(best)) frontier_.add(best, sketches_.of(best), 0);
}

void GuidedSearch::remember(const Sketch& sketch, double speedup,
                            const LearnedModel::Source& source) {
  if (learns_ && sketch.predicted > 0) model_.learn(sketch, speedup, source);
}

void GuidedSearch::open_with(const Walk& walk) {
  if (tree_.enter(walk)) openings_.push_back(walk);
}

void GuidedSearch::heed(const Walk& leader, const Profile& profile) {
  double total = 0;
  for (const KernelProfile& kernel : profile) total += kernel.microseconds;
  for (const Walk::Choice& choice : leader.choices()) {
    const transforms::Action& action = choice.decision().first_action();
    double emphasis = 1;
    for (const KernelProfile& kernel : profile) {
      if (kernel.op == action.op() && total > 0 &&
          contains(action.transformation->relieves, kernel.bottleneck()))
        emphasis += kRelief * kernel.microseconds / total;
    }
    tree_.emphasize(choice.decision().topic, emphasis);
  }
}

void GuidedSearch::suggest(const Walk& base, const std::vector<uint64_t>& keys, double favour) {
  const std::optional<Walk> walk = base.with(keys, tree_.chooser());
  if (!walk || walk->hash() == base.hash()) return;
  tree_.enter(*walk);
  frontier_.add(*walk, sketches_.of(*walk), 0, favour);
}

}  // namespace lora::mcts
