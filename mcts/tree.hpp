#pragma once

#include <functional>
#include <map>
#include <random>
#include <unordered_map>
#include <unordered_set>

#include "mcts/policy.hpp"
#include "mcts/rung.hpp"

namespace lora::mcts {

/// Monte Carlo tree search over one space. It proposes whole schedules and is told their rewards,
/// in any order. Equal programs share a node, and a node's value is the best reward below it.
class Tree {
 public:
  /// A cheap guess at a program's reward.
  using Estimate = std::function<double(const ir::Program&)>;

  /// With an `estimate`, a proposal is the best of several rollouts, and a hopeless one is dropped.
  Tree(const Space& space, uint64_t seed, Estimate estimate = {});

  /// Searches with estimates for rewards, and then climbs from the best that it has found.
  void rehearse(int schedules);

  /// The rehearsal's best schedule will be proposed before the tree's own, and its others guide
  /// rollouts. Separate rehearsals end in different corners of the space.
  void adopt(const Tree& rehearsal);

  /// Lets what guides `other`'s rollouts guide this tree's too.
  void take_hints(const Tree& other) { hints_.merge(other.hints_); }

  /// A complete schedule that was not proposed before. Empty if none worth trying can be found.
  std::optional<Walk> propose();
  void report(const Walk& walk, double reward);

 private:
  struct Edge {
    int visits = 0;  ///< Pending ones included, which spreads parallel proposals.
    double best = 0;
    bool closed = false;  ///< Refused, or with nothing new below.
  };
  using Node = std::unordered_map<size_t, Edge>;  ///< By option.
  using Options = std::vector<size_t>;

  struct Guess {
    Walk walk;
    double estimate;
  };

  /// The best schedule of one family.
  struct Elite {
    Walk walk;
    double reward;
  };

  bool is_hopeless(const Guess& guess) const;
  std::optional<Guess> next_guess();
  const Walk* pick_elite();
  Guess guess_at(Walk walk);

  /// Follows known edges, and stops after the first new one. Empty at a dead end.
  std::optional<Walk> descend(Walk walk);
  /// Leaves an elite's path at one decision, whether that edge is new or not. A branch's value
  /// dates from its last visit, and what has been learned since may serve it too.
  std::optional<Walk> transplant(const Walk& elite);
  Walk random_prefix(const Walk& elite, double decay);
  std::optional<size_t> select(const Decision& decision, Node& node);
  std::optional<Walk> roll_out(Walk walk, const Walk* elite);
  size_t choose(const Decision& decision, const Options& options, const Walk* elite);
  size_t explore(const Decision& decision, const Options& options);

  bool is_wanted(const ir::Program& program) const;
  bool is_new(const Walk& walk) const;
  void visit(const Walk& walk);
  void back_up(const Walk& walk, double value);
  bool chance(double probability);

  const Space& space_;
  std::mt19937_64 random_;
  Estimate estimate_;
  Policy policy_;  ///< Learned from rewards.
  Policy hints_;   ///< Learned from estimates.
  std::multimap<double, Guess, std::greater<>> openings_;
  std::unordered_map<uint64_t, Node> nodes_;
  std::unordered_set<uint64_t> proposed_;
  std::map<std::string, Elite> elites_;
  /// Of each rung: the best reward, and that schedule's estimate.
  std::map<Rung, std::pair<double, double>> leaders_;
  std::optional<Guess> best_;
  double best_reward_ = 0;
};

}  // namespace lora::mcts
