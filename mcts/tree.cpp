#include "mcts/tree.hpp"

#include <cmath>
#include <numeric>

#include "ir/printer.hpp"

namespace lora::mcts {
namespace {

/// A node that was visited n times may have 1 + kWidening * sqrt(n) children.
constexpr double kWidening = 0.7;
/// Of the upper confidence bound, as a share of the best reward.
constexpr double kExploration = 0.08;
/// The chance that a rollout departs from the best known option, at each decision.
constexpr double kMutation = 0.03;
constexpr int kScreenedRollouts = 6;
/// A schedule is hopeless below this share of the best one's estimate. Estimates err, so a few
/// such schedules are proposed all the same.
constexpr double kHopeless = 0.7;
constexpr double kDoubt = 0.03;
constexpr int kMaxAttempts = 400;

template <class Score>
size_t best_by(const std::vector<size_t>& options, Score score) {
  return *std::max_element(options.begin(), options.end(),
                           [&](size_t a, size_t b) { return score(a) < score(b); });
}

}  // namespace

Tree::Tree(const Space& space, uint64_t seed, Estimate estimate, Policy hints)
    : space_(space), random_(seed), estimate_(std::move(estimate)), hints_(std::move(hints)) {}

std::optional<Walk> Tree::propose() {
  for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
    const std::optional<Walk> start = descend();
    if (!start) continue;

    std::optional<Walk> best;
    double best_estimate = 0;
    for (int rollout = 0; rollout < (estimate_ ? kScreenedRollouts : 1); ++rollout) {
      std::optional<Walk> walk = roll_out(*start);
      if (!walk || !is_new(*walk)) continue;
      const double estimate = estimate_ ? estimate_(walk->program()) : 0;
      if (!best || estimate > best_estimate) {
        best = std::move(walk);
        best_estimate = estimate;
      }
    }
    visit(best.value_or(*start));
    if (!best) continue;

    proposed_.insert(ir::canonical_hash(best->program()));
    if (best_estimate >= kHopeless * best_estimate_ || chance(kDoubt)) {
      policy_.count(*best);
      return best;
    }
    back_up(*best, best_estimate / best_estimate_ * best_reward_);
  }
  return std::nullopt;
}

void Tree::report(const Walk& walk, double reward) {
  back_up(walk, reward);
  policy_.learn(walk, reward);
  if (reward > best_reward_) {
    best_reward_ = reward;
    best_estimate_ = estimate_ ? estimate_(walk.program()) : 0;
  }
}

std::optional<Walk> Tree::descend() {
  Walk walk(space_);
  Edge* last = nullptr;
  while (const Decision* decision = walk.decision()) {
    const auto node = nodes_.find(decision->node);
    if (node == nodes_.end()) return walk;
    const std::optional<size_t> option = select(*decision, node->second);
    if (!option) break;
    Edge& edge = node->second[*option];
    if (!walk.take(*option)) {
      edge.closed = true;
      continue;
    }
    if (edge.visits == 0) return walk;
    last = &edge;
  }
  if (last != nullptr) last->closed = true;
  return std::nullopt;
}

std::optional<size_t> Tree::select(const Decision& decision, Node& node) {
  Options tried;
  Options untried;
  double visits = 0;
  for (size_t option = 0; option < decision.options.size(); ++option) {
    const Edge& edge = node[option];
    visits += edge.visits;
    if (!edge.closed) (edge.visits > 0 ? tried : untried).push_back(option);
  }

  if (!untried.empty() && static_cast<double>(tried.size()) < 1 + kWidening * std::sqrt(visits)) {
    // An option that has been tried elsewhere has less to teach.
    const size_t option = explore(decision, untried);
    if (tried.empty() || chance(std::pow(1 + policy_.tries(decision, option), -2))) return option;
  }
  if (tried.empty()) return std::nullopt;
  return best_by(tried, [&](size_t option) {
    const Edge& edge = node[option];
    return edge.best + kExploration * std::max(best_reward_, 1.0) *
                           std::sqrt(std::log(visits + 1) / edge.visits);
  });
}

std::optional<Walk> Tree::roll_out(Walk walk) {
  while (const Decision* decision = walk.decision()) {
    Options options(decision->options.size());
    std::iota(options.begin(), options.end(), 0);
    for (size_t option = choose(*decision, options); !walk.take(option);
         option = choose(*decision, options)) {
      std::erase(options, option);
      if (options.empty()) return std::nullopt;
    }
  }
  return walk;
}

size_t Tree::choose(const Decision& decision, const Options& options) {
  if (!chance(kMutation)) {
    for (const Policy* policy : {&policy_, &hints_}) {
      const size_t option =
          best_by(options, [&](size_t each) { return policy->best(decision, each); });
      if (policy->best(decision, option) > 0) return option;
    }
  }
  return explore(decision, options);
}

size_t Tree::explore(const Decision& decision, const Options& options) {
  std::vector<double> weights;
  for (const size_t option : options) {
    const double hint = hints_.best(decision, option);
    weights.push_back(decision.options[option].prior * std::pow(hint > 0 ? hint : 1, 4) /
                      (1 + policy_.tries(decision, option)));
  }
  return options[std::discrete_distribution<size_t>(weights.begin(), weights.end())(random_)];
}

bool Tree::is_new(const Walk& walk) const {
  // What needs no guard is as fast on any inputs, and is left to the search on unit variance.
  const ir::Program& program = walk.program();
  return program.lowered() && program.guard.has_value() == space_.workload.scale.allows_rounding &&
         !proposed_.contains(ir::canonical_hash(program));
}

void Tree::visit(const Walk& walk) {
  for (const Walk::Choice& choice : walk.choices()) ++nodes_[choice.node][choice.option].visits;
}

void Tree::back_up(const Walk& walk, double value) {
  for (const Walk::Choice& choice : walk.choices()) {
    double& best = nodes_[choice.node][choice.option].best;
    best = std::max(best, value);
  }
}

bool Tree::chance(double probability) { return std::bernoulli_distribution(probability)(random_); }

}  // namespace lora::mcts
