#include "mcts/tree.hpp"

#include <cmath>

#include "ir/printer.hpp"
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
/// Rollouts from one node end after this many that do not improve the estimate.
constexpr int kPatience = 10;
/// A schedule is hopeless below this share of the best one's estimate. Estimates err, so a few
/// such schedules are proposed all the same.
constexpr double kHopeless = 0.7;
constexpr double kDoubt = 0.03;
/// The share of proposals that start from an elite, and the share of those that are transplants.
constexpr double kRefinement = 0.85;
constexpr double kTransplant = 0.5;
/// An elite is picked by this power of its reward.
constexpr double kElitism = 6;
/// The attention that the best of a slower rung gets, beside the best of all.
constexpr double kFallbackShare = 0.25;
/// How much likelier than another a decision about the main product is to be reopened.
constexpr double kMajorWeight = 6;
constexpr int kMaxAttempts = 400;

template <class Score>
size_t best_by(const std::vector<size_t>& options, Score score) {
  return *std::max_element(options.begin(), options.end(),
                           [&](size_t a, size_t b) { return score(a) < score(b); });
}

}  // namespace

Tree::Tree(const Space& space, uint64_t seed, Estimate estimate)
    : space_(space), random_(seed), estimate_(std::move(estimate)) {}

void Tree::rehearse(int schedules) {
  for (int count = 0; count < schedules; ++count) {
    if (const std::optional<Walk> walk = propose()) report(*walk, estimate_(walk->program()));
  }
  if (!best_) return;
  const auto score = [&](const Walk& walk) {
    return is_wanted(walk.program()) ? guess_at(walk).estimate : 0;
  };
  const auto fill_in = [&](const Decision& decision, const Options& options) {
    return choose(decision, options, nullptr);
  };
  best_ = guess_at(climb(space_, best_->walk, score, fill_in));
}

void Tree::adopt(const Tree& rehearsal) {
  take_hints(rehearsal);
  if (rehearsal.best_) openings_.emplace(rehearsal.best_->estimate, *rehearsal.best_);
}

std::optional<Walk> Tree::propose() {
  for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
    std::optional<Guess> guess = next_guess();
    if (!guess || !is_new(guess->walk)) continue;
    visit(guess->walk);
    proposed_.insert(ir::canonical_hash(guess->walk.program()));
    if (!is_hopeless(*guess) || chance(kDoubt)) {
      policy_.count(guess->walk);
      return std::move(guess->walk);
    }
    back_up(guess->walk, guess->estimate / best_->estimate * best_reward_);
  }
  return std::nullopt;
}

bool Tree::is_hopeless(const Guess& guess) const {
  if (!best_ || guess.estimate >= kHopeless * best_->estimate) return false;
  // It may still be the best of its own rung.
  const auto leader = leaders_.find(Rung::of(guess.walk.program()));
  return guess.estimate < 1 ||
         (leader != leaders_.end() && guess.estimate < kHopeless * leader->second.second);
}

std::optional<Tree::Guess> Tree::next_guess() {
  if (!openings_.empty()) return std::move(openings_.extract(openings_.begin()).mapped());
  // Schedules are dozens of decisions deep and many choices hardly matter, so the bounds alone
  // would spend every visit near the root. Most proposals start part of the way down an elite's
  // path.
  const Walk* elite = !elites_.empty() && chance(kRefinement) ? pick_elite() : nullptr;
  const std::optional<Walk> start = elite == nullptr      ? descend(Walk(space_))
                                    : chance(kTransplant) ? transplant(*elite)
                                                          : descend(random_prefix(*elite, 0));
  if (!start) return std::nullopt;

  // Each rollout teaches the hints, so together they climb where nothing has been measured yet.
  std::optional<Guess> best;
  for (int stale = 0; stale < (estimate_ ? kPatience : 1); ++stale) {
    std::optional<Walk> walk = roll_out(*start, elite);
    if (!walk || !is_new(*walk)) continue;
    Guess guess = guess_at(std::move(*walk));
    if (best && guess.estimate <= best->estimate) continue;
    if (best) stale = 0;
    best = std::move(guess);
  }
  if (!best) visit(*start);
  return best;
}

Tree::Guess Tree::guess_at(Walk walk) {
  const double estimate = estimate_ ? estimate_(walk.program()) : 0;
  hints_.learn(walk, estimate);
  return {std::move(walk), estimate};
}

void Tree::report(const Walk& walk, double reward) {
  back_up(walk, reward);
  policy_.learn(walk, reward);
  const auto elite = elites_.find(walk.family());
  if (reward > (elite != elites_.end() ? elite->second.reward : 0))
    elites_.insert_or_assign(walk.family(), Elite{walk, reward});
  auto& leader = leaders_[Rung::of(walk.program())];
  if (reward > leader.first) leader = {reward, estimate_ ? estimate_(walk.program()) : 0};
  if (reward > best_reward_) {
    best_reward_ = reward;
    best_ = guess_at(walk);
  }
}

const Walk* Tree::pick_elite() {
  std::vector<double> weights;
  for (const auto& [family, elite] : elites_) {
    const double leader = leaders_.at(Rung::of(elite.walk.program())).first;
    const bool is_fallback = leader > 1 && leader < best_reward_;
    weights.push_back(is_fallback ? kFallbackShare * std::pow(elite.reward / leader, kElitism)
                                  : std::pow(elite.reward / best_reward_, kElitism));
  }
  const int index = std::discrete_distribution(weights.begin(), weights.end())(random_);
  return &std::next(elites_.begin(), index)->second.walk;
}

Walk Tree::random_prefix(const Walk& elite, double decay) {
  std::vector<double> weights;
  for (const Walk::Choice& choice : elite.choices()) {
    weights.push_back((choice.major ? kMajorWeight : 1) / std::pow(1 + weights.size(), decay));
  }
  const size_t depth = std::discrete_distribution<size_t>(weights.begin(), weights.end())(random_);
  Walk walk(space_);
  for (size_t index = 0; index < depth; ++index) walk.take(elite.choices()[index].option);
  return walk;
}

std::optional<Walk> Tree::transplant(const Walk& elite) {
  // Early decisions shape the program, and are few, so they get more than their share.
  Walk walk = random_prefix(elite, chance(0.5) ? 2 : 0);
  Options others = walk.decision()->all_options();
  std::erase(others, elite.choices()[walk.choices().size()].option);
  if (others.empty() || !walk.take(explore(*walk.decision(), others))) return std::nullopt;
  return walk;
}

std::optional<Walk> Tree::descend(Walk walk) {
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

  // What has done best elsewhere is the first thing to try here.
  const size_t favourite =
      best_by(decision.all_options(), [&](size_t each) { return policy_.best(decision, each); });
  if (policy_.best(decision, favourite) > 0 && contains(untried, favourite)) return favourite;

  if (!untried.empty() && static_cast<double>(tried.size()) < 1 + kWidening * std::sqrt(visits)) {
    // Any other that has been tried elsewhere has less to teach.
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

std::optional<Walk> Tree::roll_out(Walk walk, const Walk* elite) {
  const auto next = [&](const Decision& decision, const Options& options) {
    return choose(decision, options, elite);
  };
  if (!walk.finish(next)) return std::nullopt;
  return walk;
}

size_t Tree::choose(const Decision& decision, const Options& options, const Walk* elite) {
  // The policy speaks for the leading family, so an elite keeps its own main product.
  if (elite != nullptr && decision.major && !chance(kMutation)) {
    if (const std::optional<size_t> same = elite->same_choice(decision, options)) return *same;
  }
  for (const auto& [policy, mutation] :
       {std::pair{&policy_, kMutation}, {&hints_, kHintMutation}}) {
    const auto best = [&, known = policy](size_t each) { return known->best(decision, each); };
    const size_t option = best_by(options, best);
    if (best(option) > 0) return chance(mutation) ? explore(decision, options) : option;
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

bool Tree::is_wanted(const ir::Program& program) const {
  // What does not round freely is as fast on any inputs, and is left to the search on unit
  // variance.
  return program.lowered() && program.rounds_freely() == space_.workload.scale.allows_rounding;
}

bool Tree::is_new(const Walk& walk) const {
  return is_wanted(walk.program()) && !proposed_.contains(ir::canonical_hash(walk.program()));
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
