#include "mcts/walk.hpp"

#include <fmt/ranges.h>

#include <numeric>

#include "ir/printer.hpp"
#include "transforms/registry.hpp"

namespace lora::mcts {

using namespace transforms;

namespace {

Arguments site_of(const Action& action) {
  return {action.arguments.begin(),
          action.arguments.begin() + static_cast<ptrdiff_t>(action.transformation->site)};
}

/// Every transformation's first parameter names an operation.
const std::string& op_of(const Action& action) {
  return std::get<std::string>(action.arguments.front());
}

std::string arguments_text(const Action& action, size_t first, size_t end) {
  std::string text;
  for (size_t index = first; index < end; ++index) {
    match(action.arguments[index], [&](const auto& value) { text += fmt::format("{} ", value); });
  }
  return text;
}

/// The main product goes by many names and operands as the graph is rewritten, but a good schedule
/// for it depends only on how many large pieces it reads.
std::string role_of(const ir::Program& program, const ir::Op& op) {
  const std::vector<std::string> operands = reads(op);
  if (!is_main_product(program, op))
    return fmt::format("{} of {}", op.name, fmt::join(operands, " "));
  if (is_repair(op)) return "the repair";
  return fmt::format("the main product of {} pieces",
                     std::count_if(operands.begin(), operands.end(), [&](const std::string& each) {
                       const ir::Tensor& operand = program.tensor(each);
                       return operand.type != ir::Type::kF32 && !operand.rows.constant() &&
                              !operand.cols.constant();
                     }));
}

}  // namespace

std::vector<size_t> Decision::all_options() const {
  std::vector<size_t> all(options.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

bool Space::allows(const ir::Program& program) const {
  if (!producers && any_of(program.ops, ir::has_producer)) return false;
  // Where rounding may change, nothing is gained by following the library.
  if (workload.scale.allows_rounding || !library_order) {
    if (follows_library_order(program)) return false;
  }
  return workload.scale.allows_rounding || !program.rounds_freely();
}

Walk::Walk(const Space& space)
    : space_(&space),
      program_(reference_program(space.workload.mode)),
      hash_(ir::canonical_hash(program_)),
      plan_{space.workload, {}} {
  find_decision();
}

bool Walk::take(size_t option) {
  const Decision::Option& chosen = decision_->options.at(option);
  if (chosen.action) {
    try {
      ir::Program next = chosen.action->apply(program_, *space_->target);
      if (!space_->allows(next)) return false;
      program_ = std::move(next);
    } catch (const Refusal&) {
      return false;
    }
    hash_ = ir::canonical_hash(program_);
    plan_.steps.push_back({*chosen.action});
  }
  choices_.push_back(
      {decision_->node, option, decision_->topic, chosen.label, decision_->major, chosen.appeal});
  find_decision();
  return true;
}

std::optional<size_t> Walk::same_choice(const Decision& decision,
                                        const std::vector<size_t>& options) const {
  for (const Choice& choice : choices_) {
    if (choice.topic != decision.topic) continue;
    for (const size_t option : options) {
      if (decision.options[option].label == choice.label) return option;
    }
  }
  return std::nullopt;
}

std::string Walk::family() const {
  std::string text;
  for (const ir::Op& op : program_.ops) {
    // A last wave is no other kind of product.
    if (!is_main_product(program_, op) || text.find(role_of(program_, op)) != std::string::npos)
      continue;
    const auto* kernel = std::get_if<ir::Kernel>(&op.node);
    text += role_of(program_, op) + (kernel == nullptr  ? " in the library"
                                     : kernel->ring > 0 ? " with a producer"
                                                        : "");
  }
  return text;
}

void Walk::find_decision() {
  for (; stage_ < registry().size(); ++stage_, visited_.clear()) {
    Actions actions = allowed(registry()[stage_]);
    std::erase_if(actions, [&](const Action& each) { return visited_.contains(site_of(each)); });
    if (actions.empty()) continue;
    const Arguments site = site_of(actions.front());
    std::erase_if(actions, [&](const Action& each) { return site_of(each) != site; });
    visited_.insert(site);
    decision_ = decision_at(actions);
    return;
  }
  decision_.reset();
}

Decision Walk::decision_at(const Actions& actions) const {
  const Action& first = actions.front();
  const size_t site = first.transformation->site;
  Decision decision{
      fmt::format("{}({}) on {}: ", first.transformation->name, arguments_text(first, 1, site),
                  role_of(program_, program_.op(op_of(first)))),
      hash_ ^ ir::stable_hash(first.site()),
      is_main_product(program_, program_.op(op_of(first))),
      {}};
  const double appeal = first.transformation->appeal;
  for (const Action& action : actions) {
    decision.options.push_back({action,
                                "take " + arguments_text(action, site, action.arguments.size()),
                                appeal / static_cast<double>(actions.size()), appeal});
  }
  if (!first.transformation->lowers || can_be_lowered_later(first)) {
    decision.options.push_back({std::nullopt, "leave", 1 - appeal, 1 - appeal});
  }
  return decision;
}

Actions Walk::allowed(const Transformation& transformation) const {
  Actions actions = candidates(transformation, program_);
  if (!space_->library_main_product && transformation.name == "call_library") {
    std::erase_if(actions, [&](const Action& each) {
      return is_main_product(program_, program_.op(op_of(each)));
    });
  }
  return actions;
}

bool Walk::can_be_lowered_later(const Action& action) const {
  const auto later = registry().begin() + static_cast<ptrdiff_t>(stage_ + 1);
  return std::any_of(later, registry().end(), [&](const Transformation& each) {
    return each.lowers && any_of(allowed(each), [&](const Action& other) {
             return op_of(other) == op_of(action);
           });
  });
}

}  // namespace lora::mcts
