#include "evaluator/assemble.hpp"

#include "transforms/description.hpp"

namespace lora::evaluator {

using namespace transforms;

codegen::Module assemble(const Trace& trace) {
  const Problem& problem = *trace.problem;
  codegen::Module module{
      problem.expression(), problem.fixed(), problem.reference(problem.dtype().type, std::nullopt),
      fmt::format("{} and {}", trace.target->name, problem.sizes_text(trace.sizes)),
      description_of(problem, trace.sizes)};
  for (const PlanTrace& plan : trace.plans) {
    const Mode& mode = plan.workload.mode;
    const SizeRange sizes = plan.workload.tokens.value_or(trace.sizes);
    codegen::Module::Plan built{fresh_name(plan.workload.name(),
                                           [&](const std::string& name) {
                                             return find_named(module.plans, name) != nullptr;
                                           }),
                                mode.precision == ir::Type::kTf32,
                                {sizes.min, sizes.max},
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
