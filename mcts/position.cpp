#include "mcts/position.hpp"

#include <numeric>

#include "evaluator/sketch.hpp"
#include "transforms/registry.hpp"

namespace lora::mcts {

using namespace transforms;

namespace {

Arguments site_of(const Action& action) {
  return {action.arguments.begin(),
          action.arguments.begin() + static_cast<ptrdiff_t>(action.transformation->site)};
}

}  // namespace

Options Decision::all_options() const {
  Options all(options.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

Position::Pointer Position::root(const Space& space) {
  const ir::Program program = space.workload.reference();
  Pointer root = advance({std::make_shared<Space>(space),
                          std::make_shared<Hashed>(Hashed{program, ir::Fingerprint(program)})},
                         {});
  require(root != nullptr, "the space has no schedule");
  return root;
}

Position::Pointer Position::after(size_t option) const {
  const std::lock_guard lock(mutex_);
  Child& child = children_.at(option);
  Pointer position = child.position.lock();
  if (position == nullptr && !child.refused) {
    position = advance(cursor_, decision_->options[option].action);
    child = {position, position == nullptr};
  }
  return position;
}

Position::Pointer Position::advance(Cursor cursor, std::optional<Action> action) {
  auto next = std::make_shared<Position>();
  next->cursor_ = std::move(cursor);
  while (!action || next->apply(*action)) {
    next->decision_ = next->find_decision();
    next->children_.resize(next->decision_ ? next->decision_->options.size() : 0);
    if (next->children_.size() != 1) return next;
    action = next->decision_->first_action();
  }
  return nullptr;
}

bool Position::apply(const Action& action) {
  std::shared_ptr<const Hashed> next = rewrite(*cursor_.state, action, *space().target);
  if (next == nullptr || !space().allows(next->program)) return false;
  cursor_.state = std::move(next);
  applied_.push_back(action);
  return true;
}

std::optional<Decision> Position::find_decision() {
  for (; cursor_.stage < registry().size(); ++cursor_.stage, cursor_.visited.clear()) {
    Actions actions = space().actions(registry()[cursor_.stage], program());
    std::erase_if(actions,
                  [&](const Action& each) { return contains(cursor_.visited, site_of(each)); });
    if (actions.empty()) continue;
    const Arguments& site = cursor_.visited.emplace_back(site_of(actions.front()));
    std::erase_if(actions, [&](const Action& each) { return site_of(each) != site; });
    return decision_at(actions);
  }
  return std::nullopt;
}

Decision Position::decision_at(const Actions& actions) const {
  const Action& first = actions.front();
  const Transformation& transformation = *first.transformation;
  const ir::Op& op = program().op(first.op());
  const bool major = is_main_product(program(), op);
  const auto topic_for = [&](const std::string& subject) {
    return first.hash(ir::stable_hash(transformation.name, ir::stable_hash(subject)),
                      transformation.site);
  };
  const uint64_t topic = topic_for(evaluator::role_of(program(), op));
  const uint64_t kin =
      topic_for(major && !is_repair(op) ? "a main product" : op.name + " of anything");
  Decision decision{topic, ir::stable_hash(first.site(), fingerprint().whole), major};
  const double appeal = transformation.appeal;
  for (const Action& action : actions) {
    const size_t all = action.arguments.size();
    decision.options.push_back({action, action.hash(topic, all), action.hash(kin, all),
                                appeal / static_cast<double>(actions.size()), appeal});
  }
  if (may_leave(first))
    decision.options.push_back({std::nullopt, ~topic, ~kin, 1 - appeal, 1 - appeal});
  return decision;
}

bool Position::may_leave(const Action& action) const {
  if (space().menu && !space().menu->may_leave(action.site())) return false;
  const auto lowers_it = [&](const Transformation& each) {
    return each.lowers && any_of(space().actions(each, program()),
                                 [&](const Action& other) { return other.op() == action.op(); });
  };
  return !action.transformation->lowers ||
         std::any_of(registry().begin() + static_cast<ptrdiff_t>(cursor_.stage + 1),
                     registry().end(), lowers_it);
}

}  // namespace lora::mcts
