#include "evaluator/assemble.hpp"

namespace lora::evaluator {

using namespace transforms;

codegen::Module assemble(const Trace& trace) {
  codegen::Module module{reference_program(kModes.front()), trace.target->name, trace.sizes.min,
                         trace.sizes.max};
  for (const PlanTrace& plan : trace.plans) {
    const Mode& mode = plan.workload.mode;
    codegen::Module::Plan built{fresh_name(plan.workload.name(),
                                           [&](const std::string& name) {
                                             return find_named(module.plans, name) != nullptr;
                                           }),
                                mode.precision == ir::Type::kTf32,
                                {}};
    try {
      built.program = plan.program(*trace.target);
      for (const ir::Op& op : built.program.ops) {
        require(op.lowered(), "no step lowers {}: it needs call_library or tile_blocks", op.name);
      }
    } catch (const Refusal& refusal) {
      refuse("plan {}: {}", module.plans.size() + 1, refusal.what());
    }
    built.history = plan.texts();
    module.plans.push_back(std::move(built));
  }
  return module;
}

}  // namespace lora::evaluator
