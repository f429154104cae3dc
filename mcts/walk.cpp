#include "mcts/walk.hpp"

#include "evaluator/sketch.hpp"

namespace lora::mcts {

using namespace transforms;

bool Walk::take(size_t option) {
  Position::Pointer next = at_->after(option);
  if (next == nullptr) return false;
  choices_.push_back({std::exchange(at_, std::move(next)), option});
  return true;
}

std::optional<Walk> Walk::finished(const Chooser& choose) const {
  Walk walk = *this;
  while (const Decision* open = walk.decision()) {
    Options options = open->all_options();
    for (size_t option = choose(*open, options); !walk.take(option);
         option = choose(*open, options)) {
      std::erase(options, option);
      if (options.empty()) return std::nullopt;
    }
  }
  if (!space().wants(walk.program())) return std::nullopt;
  return walk;
}

Walk Walk::prefix(size_t depth) const {
  Walk walk = *this;
  if (depth < choices_.size()) {
    walk.at_ = choices_[depth].at;
    walk.choices_.resize(depth);
  }
  return walk;
}

std::optional<Walk> Walk::following(const PlanTrace& plan) const {
  const Actions wanted = plan.actions();
  std::optional<Walk> walk = finished([&](const Decision& decision, const Options& options) {
    return best_by(options, [&](size_t each) {
      const std::optional<Action>& action = decision.options[each].action;
      return !action ? 1 : contains(wanted, *action) ? 2 : 0;
    });
  });
  if (walk && walk->plan().actions() != wanted) return std::nullopt;
  return walk;
}

Chooser Walk::habits(Chooser otherwise) const {
  std::vector<uint64_t> keys;
  for (const Choice& choice : choices_) keys.push_back(choice.taken().key);
  for (const Choice& choice : choices_) keys.push_back(choice.taken().kin);
  return preferring(std::move(keys), std::move(otherwise));
}

std::optional<Walk> Walk::with(const std::vector<uint64_t>& keys, const Chooser& otherwise) const {
  return prefix(0).finished(preferring(keys, habits(otherwise)));
}

std::string Walk::family() const {
  std::string text;
  for (const ir::Op& op : program().ops) {
    if (!is_main_product(program(), op)) continue;
    const std::string role = evaluator::role_of(program(), op);
    // A last wave is no other kind of product.
    if (text.find(role) == std::string::npos)
      text += role + (op.in_library      ? " in the library"
                      : has_producer(op) ? " with a producer"
                                         : "");
  }
  return text;
}

PlanTrace Walk::plan() const {
  PlanTrace plan{space().workload, {}};
  const auto add = [&](const Position& position) {
    for (const Action& action : position.applied()) plan.steps.push_back({action});
  };
  for (const Choice& choice : choices_) add(*choice.at);
  add(*at_);
  return plan;
}

Chooser preferring(std::vector<uint64_t> keys, Chooser otherwise) {
  return [keys = std::move(keys), otherwise = std::move(otherwise)](const Decision& decision,
                                                                    const Options& options) {
    for (const uint64_t key : keys) {
      for (const size_t option : options) {
        if (decision.options[option].key == key || decision.options[option].kin == key)
          return option;
      }
    }
    return otherwise(decision, options);
  };
}

}  // namespace lora::mcts
