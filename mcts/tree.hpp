#pragma once

#include <map>
#include <unordered_map>
#include <unordered_set>

#include "mcts/dice.hpp"
#include "mcts/policy.hpp"
#include "mcts/rung.hpp"
#include "mcts/strategy.hpp"

namespace lora::mcts {

/// Monte Carlo tree search over one space. Equal programs share a node, and a node's value is the
/// best reward below it.
class Tree final : public Strategy {
 public:
  /// A cheap guess at a schedule's reward.
  using Estimate = std::function<double(const Walk&)>;

  struct Leaf {
    Walk walk;
    double estimate = 0;
    uint64_t topic = 0;  ///< The decision at which it left a good schedule's path, if it did.
  };

  /// An `estimate` guides the rollouts, and stands in for a leaf's reward until that is known.
  Tree(Walk root, uint64_t seed, Estimate estimate = {});

  /// Selects, expands and rolls out. With a `base`, it starts part of the way down that one's path.
  /// Empty if it found no schedule that is new.
  std::optional<Leaf> simulate(const Walk* base = nullptr);

  std::optional<Walk> propose() override;
  void report(const Walk& walk, const Outcome& outcome) override;

  /// Searches with estimates for rewards, and then climbs from the best that it has found.
  std::optional<Walk> rehearse(int schedules);

  /// Enters a schedule that was found in another way. Returns whether it is new.
  bool enter(const Walk& walk);

  /// Hints are what estimates have shown of each option. They guide rollouts where nothing is
  /// measured.
  void take_hints(const Tree& other) { hints_.merge(other.hints_); }

  /// How many times likelier than usual the topic is to be reopened.
  double emphasis(uint64_t topic) const;
  void emphasize(uint64_t topic, double factor) { emphasis_[topic] = factor; }

  /// As a rollout would.
  Chooser chooser();

 private:
  struct Edge {
    int visits = 0;  ///< Pending ones included, which spreads parallel proposals.
    double best = 0;
    bool closed = false;  ///< Refused, or with nothing new below.
  };
  using Node = std::vector<Edge>;  ///< By option.

  /// The best schedule of one family.
  struct Elite {
    Walk walk;
    Rung rung;
    double reward;
  };

  const Walk* pick_elite();
  Walk random_prefix(const Walk& elite);
  Node& node_of(const Decision& decision);

  /// Follows known edges, and stops after the first new one. Empty at a dead end.
  std::optional<Walk> descend(Walk walk);
  /// Leaves an elite's path at its next decision, whether that edge is new or not. A branch's value
  /// dates from its last visit, and what has been learned since may serve it too.
  std::optional<Walk> transplant(Walk prefix, const Walk& elite);
  std::optional<size_t> select(const Decision& decision, Node& node);
  std::optional<Leaf> roll_out(const Walk& start, const Walk* elite);
  size_t choose(const Decision& decision, const Options& options);
  size_t explore(const Decision& decision, const Options& options);

  double estimate_of(const Walk& walk);
  void visit(const Walk& walk);
  void back_up(const Walk& walk, double value);

  Walk root_;
  Dice dice_;
  Estimate estimate_;
  int patience_;
  Policy policy_;  ///< Learned from rewards.
  Policy hints_;
  std::unordered_map<uint64_t, Node> nodes_;
  std::unordered_set<uint64_t> seen_;
  std::unordered_map<uint64_t, double> emphasis_;
  std::map<std::string, Elite> elites_;
  Records records_;  ///< Of rewards.
  double best_reward_ = 0;
  bool guessed_ = false;  ///< Whether the rollout has met a decision that no reward speaks for.
};

}  // namespace lora::mcts
