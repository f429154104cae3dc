#include "mcts/space.hpp"

namespace lora::mcts {

using namespace transforms;

bool Menu::offers(const Action& action) const {
  return any_of(rows, [&](const Row& row) { return contains(row, action); });
}

bool Menu::may_leave(const std::string& site) const {
  return !any_of(rows, [&](const Row& row) {
    return !contains(row, std::nullopt) && row.front()->site() == site;
  });
}

Actions Space::actions(const Transformation& transformation, const ir::Program& program) const {
  Actions found = candidates(transformation, program);
  if (!library_main_product && transformation.name == "call_library") {
    std::erase_if(
        found, [&](const Action& each) { return is_main_product(program, program.op(each.op())); });
  }
  if (menu) std::erase_if(found, [&](const Action& each) { return !menu->offers(each); });
  return found;
}

bool Space::allows(const ir::Program& program) const {
  if (integers == false && has_integers(program)) return false;
  if (!producers && any_of(program.ops, ir::has_producer)) return false;
  // Where rounding may change, nothing is gained by following the library.
  if ((workload.scale.allows_rounding || !library_order) && follows_library_order(program))
    return false;
  return workload.scale.allows_rounding || !program.rounds_freely();
}

bool Space::wants(const ir::Program& program) const {
  // What does not round freely is as fast on any inputs, and is left to the search on unit
  // variance.
  return program.lowered() && (integers != true || has_integers(program)) &&
         (!must_speculate || program.speculates()) &&
         program.rounds_freely() == workload.scale.allows_rounding;
}

}  // namespace lora::mcts
