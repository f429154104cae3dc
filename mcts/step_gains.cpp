#include "mcts/step_gains.hpp"

#include <atomic>
#include <future>

#include "ir/printer.hpp"
#include "transforms/registry.hpp"

namespace lora::mcts {

using namespace evaluator;
using namespace transforms;

namespace {

ir::Program program_of(const PlanTrace& plan, const ir::Target& target) {
  return apply_all(plan.actions(), reference_program(plan.workload.mode), target);
}

/// One program, and the steps after which a plan amounts to it.
struct Stage {
  PlanTrace plan;
  std::vector<PlanTrace::Step*> steps{};
};

std::vector<Stage> stages_of(Trace& trace) {
  std::vector<Stage> stages;
  std::map<uint64_t, size_t> known;
  for (PlanTrace& plan : trace.plans) {
    PlanTrace prefix{plan.workload, {}};
    for (PlanTrace::Step& step : plan.steps) {
      prefix.steps.push_back(step);
      PlanTrace whole = lower_plainly(prefix, *trace.target);
      const auto [stage, is_new] =
          known.emplace(ir::canonical_hash(program_of(whole, *trace.target)), stages.size());
      if (is_new) stages.push_back({std::move(whole)});
      stages[stage->second].steps.push_back(&step);
    }
  }
  return stages;
}

}  // namespace

PlanTrace lower_plainly(PlanTrace plan, const ir::Target& target) {
  ir::Program program = program_of(plan, target);
  for (const std::string_view name : {"call_library", "tile_blocks"}) {
    const Transformation& lowering = named(registry(), name, "transformation");
    for (Actions open = candidates(lowering, program); !open.empty();
         open = candidates(lowering, program)) {
      program = open.front().apply(std::move(program), target);
      plan.steps.push_back({open.front()});
    }
  }
  return plan;
}

void measure_steps(Trace& trace, Evaluator& evaluator, int jobs, const Deadline& deadline) {
  const std::vector<Stage> stages = stages_of(trace);
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t index = next++; index < stages.size() && !deadline.passed(); index = next++) {
      const Measurement result = evaluator.measure(stages[index].plan, Checks::kBypassed, deadline);
      if (result.rejection) continue;
      for (PlanTrace::Step* step : stages[index].steps) step->speedup = result.speedup;
    }
  };
  std::vector<std::future<void>> threads(static_cast<size_t>(jobs));
  for (std::future<void>& thread : threads) thread = std::async(std::launch::async, work);
  for (std::future<void>& thread : threads) thread.get();
}

}  // namespace lora::mcts
