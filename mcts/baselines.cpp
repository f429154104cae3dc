#include "mcts/baselines.hpp"

namespace lora::mcts {

Chooser RandomSearch::at_random() {
  return [this](const Decision& decision, const Options& options) {
    return dice.pick(options, [&](size_t each) {
      return tuning.by_priors ? decision.options[each].prior + 1e-9 : 1;
    });
  };
}

void RandomSearch::report(const Walk& walk, const Outcome& outcome) {
  ++reported;
  if (any_of(fittest, [&](const Scored& each) { return each.walk.hash() == walk.hash(); })) return;
  const auto is_worse = [&](const Scored& each) { return each.reward < outcome.reward; };
  fittest.insert(std::find_if(fittest.begin(), fittest.end(), is_worse), {walk, outcome.reward});
  if (fittest.size() > tuning.width) fittest.pop_back();
}

std::optional<Walk> BeamSearch::propose() {
  if (reported < tuning.starts) return RandomSearch::propose();
  if (queue_.empty()) expand();
  if (queue_.empty()) return std::nullopt;
  Walk next = std::move(queue_.front());
  queue_.pop_front();
  return next;
}

void BeamSearch::expand() {
  if (depth_ >= fittest.front().walk.choices().size()) {
    depth_ = 0;
    if (std::exchange(before_sweep_, fittest.front().reward) >= fittest.front().reward) {
      fittest.clear();
      reported = 0;
      before_sweep_ = 0;
    }
    return;
  }
  for (const auto& [walk, reward] : fittest) {
    if (depth_ >= walk.choices().size()) continue;
    for (const size_t option : walk.choices()[depth_].decision().all_options()) {
      Walk changed = walk.prefix(depth_);
      if (option == walk.choices()[depth_].option || !changed.take(option)) continue;
      if (const std::optional<Walk> whole = changed.finished(walk.habits(at_random())))
        queue_.push_back(*whole);
    }
  }
  ++depth_;
}

const Walk& Evolution::parent() {
  return fittest[std::min(dice.below(fittest.size()), dice.below(fittest.size()))].walk;
}

std::optional<Walk> Evolution::propose() {
  constexpr double kImmigrants = 0.03;
  constexpr double kCrossover = 0.5;
  if (reported < tuning.starts || dice.chance(kImmigrants)) return RandomSearch::propose();
  const Walk& mother = parent();
  if (mother.choices().empty()) return mother;
  std::vector<uint64_t> genes;
  for (size_t count = 0; count < tuning.mutations; ++count) {
    const Walk::Choice& choice = mother.choices()[dice.below(mother.choices().size())];
    Options others = choice.decision().all_options();
    std::erase(others, choice.option);
    genes.push_back(choice.decision().options[at_random()(choice.decision(), others)].key);
  }
  if (dice.chance(kCrossover)) {
    for (const Walk::Choice& choice : parent().choices()) {
      if (dice.chance(0.5)) genes.push_back(choice.taken().key);
    }
  }
  return mother.with(genes, at_random());
}

}  // namespace lora::mcts
