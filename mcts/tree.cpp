#include "mcts/tree.hpp"

#include <cmath>

#include "mcts/climb.hpp"

namespace lora::mcts {
namespace {

/// A node that was visited n times may have 1 + kWidening * sqrt(n) children.
constexpr double kWidening = 0.7;
/// Of the upper confidence bound, as a share of the best reward.
constexpr double kExploration = 0.1;
/// The chance that a rollout departs from the best known option, at each decision: where that is
/// known by rewards, and where only by estimates.
constexpr double kMutation = 0.03;
constexpr double kHintMutation = 0.25;
/// Rollouts over unknown ground end after this many that do not improve the estimate.
constexpr int kPatience = 2;
constexpr int kPatienceInRehearsal = 10;
/// A rehearsal does not count a schedule below this share of its best.
constexpr double kHopeless = 0.7;
constexpr int kMaxAttempts = 60;
/// The share of simulations that start from an elite, and the share of those that are transplants.
constexpr double kRefinement = 0.85;
constexpr double kTransplant = 0.5;
/// An elite is picked by this power of its reward.
constexpr double kElitism = 6;
/// How much likelier than another a decision about the main product is to be reopened.
constexpr double kMajorWeight = 3;
/// An option with no hint counts as this share of the best one's.
constexpr double kUnhinted = 0.6;

}  // namespace

Tree::Tree(Walk root, uint64_t seed, Estimate estimate)
    : root_(std::move(root)), dice_(seed), estimate_(std::move(estimate)), patience_(kPatience) {}

std::optional<Walk> Tree::rehearse(int schedules) {
  patience_ = kPatienceInRehearsal;
  std::optional<Leaf> best;
  for (int attempt = 0; attempt < kMaxAttempts && schedules > 0; ++attempt) {
    std::optional<Leaf> leaf = simulate();
    if (!leaf || leaf->estimate < kHopeless * best_reward_) continue;
    --schedules;
    report(leaf->walk, {leaf->estimate, leaf->estimate});
    if (!best || leaf->estimate > best->estimate) best = std::move(leaf);
  }
  if (!best) return std::nullopt;
  return climb(
      best->walk, [&](const Walk& walk) { return estimate_of(walk); }, chooser());
}

std::optional<Walk> Tree::propose() {
  std::optional<Leaf> leaf = simulate();
  if (!leaf) return std::nullopt;
  return std::move(leaf->walk);
}

std::optional<Tree::Leaf> Tree::simulate(const Walk* base) {
  // Schedules are dozens of decisions deep and many choices hardly matter, so the bounds alone
  // would spend every visit near the root.
  if (base == nullptr && !elites_.empty() && dice_.chance(kRefinement)) base = pick_elite();
  if (base != nullptr && base->choices().empty()) return std::nullopt;
  const Walk prefix = base != nullptr ? random_prefix(*base) : root_;
  const std::optional<Walk> start =
      base != nullptr && dice_.chance(kTransplant) ? transplant(prefix, *base) : descend(prefix);
  if (!start) return std::nullopt;

  std::optional<Leaf> leaf = roll_out(*start, base);
  if (!leaf) {
    visit(*start);
    return std::nullopt;
  }
  enter(leaf->walk);
  back_up(leaf->walk, leaf->estimate);
  if (base != nullptr) leaf->topic = start->choices().back().decision().topic;
  return leaf;
}

bool Tree::enter(const Walk& walk) {
  if (!seen_.insert(walk.hash()).second) return false;
  visit(walk);
  return true;
}

void Tree::report(const Walk& walk, const Outcome& outcome) {
  const double reward = outcome.reward;
  enter(walk);
  back_up(walk, reward);
  policy_.count(walk);
  policy_.learn(walk, reward);
  const Rung rung = Rung::of(walk.program());
  const auto elite = elites_.find(walk.family());
  if (reward > (elite != elites_.end() ? elite->second.reward : 0))
    elites_.insert_or_assign(walk.family(), Elite{walk, rung, reward});
  records_.note(rung, reward);
  best_reward_ = std::max(best_reward_, reward);
}

double Tree::emphasis(uint64_t topic) const {
  const auto found = emphasis_.find(topic);
  return found != emphasis_.end() ? found->second : 1;
}

const Walk* Tree::pick_elite() {
  const auto weight = [&](const auto& entry) {
    const Elite& elite = entry.second;
    const double leader = records_.covering(elite.rung);
    // Calls that no plan speeds up are left to the library.
    if (leader <= 1) return std::pow(elite.reward / best_reward_, kElitism);
    const bool is_fallback = leader < records_.covering(elite.rung.top());
    return (is_fallback ? Rung::kFallbackShare : 1) * std::pow(elite.reward / leader, kElitism);
  };
  return &dice_.pick(elites_, weight).second.walk;
}

Walk Tree::random_prefix(const Walk& elite) {
  // Early decisions shape the program, and are few, so they get more than their share.
  const double decay = dice_.chance(0.15) ? 2 : 0;
  const auto depth = [&](const Walk::Choice& choice) {
    return static_cast<size_t>(&choice - elite.choices().data());
  };
  return elite.prefix(depth(dice_.pick(elite.choices(), [&](const Walk::Choice& choice) {
    const Decision& decision = choice.decision();
    return (decision.major ? kMajorWeight : 1) * emphasis(decision.topic) *
           std::sqrt(decision.options.size() - 1) / std::pow(1 + depth(choice), decay);
  })));
}

Tree::Node& Tree::node_of(const Decision& decision) {
  return nodes_.try_emplace(decision.node, decision.options.size()).first->second;
}

std::optional<Walk> Tree::transplant(Walk prefix, const Walk& elite) {
  const Decision& decision = *prefix.decision();
  Node& node = node_of(decision);
  Options others = decision.all_options();
  std::erase(others, elite.choices()[prefix.choices().size()].option);
  const size_t option = dice_.pick(others, [&](size_t each) {
    return std::sqrt(decision.options[each].prior + 1e-3) / std::pow(1 + node[each].visits, 2);
  });
  if (prefix.take(option)) return prefix;
  ++node[option].visits;
  return std::nullopt;
}

std::optional<Walk> Tree::descend(Walk walk) {
  Edge* last = nullptr;
  while (const Decision* decision = walk.decision()) {
    if (!nodes_.contains(decision->node)) return walk;
    Node& node = node_of(*decision);
    const std::optional<size_t> option = select(*decision, node);
    if (!option) break;
    Edge& edge = node[*option];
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

  // What has done best elsewhere is the first thing to try here.
  const size_t favourite =
      best_by(decision.all_options(), [&](size_t each) { return policy_.best(decision, each); });
  if (policy_.best(decision, favourite) > 0 && contains(untried, favourite)) return favourite;

  if (!untried.empty() && static_cast<double>(tried.size()) < 1 + kWidening * std::sqrt(visits)) {
    // Any other that has been tried elsewhere has less to teach.
    const size_t option = explore(decision, untried);
    if (tried.empty() || dice_.chance(std::pow(1 + policy_.tries(decision, option), -2)))
      return option;
  }
  if (tried.empty()) return std::nullopt;
  return best_by(tried, [&](size_t option) {
    const Edge& edge = node[option];
    return edge.best + kExploration * std::max(best_reward_, 1.0) *
                           std::sqrt(std::log(visits + 1) / edge.visits);
  });
}

std::optional<Tree::Leaf> Tree::roll_out(const Walk& start, const Walk* elite) {
  const Chooser by_policy = chooser();
  const Chooser by_habit = elite != nullptr ? elite->habits(by_policy) : by_policy;
  // The policy speaks for the leading family, so an elite mostly keeps its own main product.
  const bool loyal = dice_.chance(0.5);
  const Chooser next = [&](const Decision& decision, const Options& options) {
    return ((loyal || decision.major) && !dice_.chance(kMutation) ? by_habit : by_policy)(decision,
                                                                                          options);
  };
  // Each rollout teaches the hints, so together they climb where nothing has been measured yet.
  std::optional<Leaf> best;
  guessed_ = false;
  for (int stale = 0; stale == 0 || (stale < patience_ && guessed_ && estimate_); ++stale) {
    std::optional<Walk> walk = start.finished(next);
    if (!walk || seen_.contains(walk->hash())) continue;
    const double estimate = estimate_of(*walk);
    if (best && estimate <= best->estimate) continue;
    if (best) stale = 0;
    best = {std::move(*walk), estimate};
  }
  return best;
}

Chooser Tree::chooser() {
  return [this](const Decision& decision, const Options& options) {
    return choose(decision, options);
  };
}

size_t Tree::choose(const Decision& decision, const Options& options) {
  for (const auto& [policy, mutation] :
       {std::pair{&policy_, kMutation}, {&hints_, kHintMutation}}) {
    const auto best = [&, known = policy](size_t each) { return known->best(decision, each); };
    const size_t option = best_by(options, best);
    if (best(option) > 0) return dice_.chance(mutation) ? explore(decision, options) : option;
    guessed_ = true;
  }
  return explore(decision, options);
}

size_t Tree::explore(const Decision& decision, const Options& options) {
  const auto hint = [&](size_t each) { return hints_.best(decision, each); };
  const double best = hint(best_by(options, hint));
  return dice_.pick(options, [&](size_t each) {
    return (decision.options[each].prior + 1e-9) *
           std::pow(hint(each) > 0 ? hint(each) / best : kUnhinted, 4) /
           (1 + policy_.tries(decision, each));
  });
}

double Tree::estimate_of(const Walk& walk) {
  const double estimate = estimate_ ? estimate_(walk) : 0;
  hints_.learn(walk, estimate);
  return estimate;
}

void Tree::visit(const Walk& walk) {
  for (const Walk::Choice& choice : walk.choices())
    ++node_of(choice.decision())[choice.option].visits;
}

void Tree::back_up(const Walk& walk, double value) {
  for (const Walk::Choice& choice : walk.choices()) {
    double& best = node_of(choice.decision())[choice.option].best;
    best = std::max(best, value);
  }
}

}  // namespace lora::mcts
