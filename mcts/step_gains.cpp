#include "mcts/step_gains.hpp"

#include "evaluator/parallel.hpp"
#include "ir/fingerprint.hpp"
#include "transforms/registry.hpp"

namespace lora::mcts {

using namespace evaluator;
using namespace transforms;

namespace {

/// One program, and the steps after which a plan amounts to it.
struct Stage {
  PlanTrace plan;
  std::vector<PlanTrace::Step*> steps{};
  std::vector<PlanTrace::Step*> next_steps{};  ///< Those that change one of its kernels.
  double speedup = 0;
};

void add_stages(PlanTrace& plan, const ir::Target& target, std::map<uint64_t, Stage>& known,
                std::vector<Stage*>& added) {
  PlanTrace prefix{plan.workload, {}};
  Stage* before = nullptr;
  for (PlanTrace::Step& step : plan.steps) {
    if (before != nullptr && !step.action.transformation->lowers)
      before->next_steps.push_back(&step);
    prefix.steps.push_back({step.action});
    const PlanTrace whole = lower_plainly(prefix, target);
    const auto [stage, is_new] =
        known.emplace(ir::canonical_hash(whole.program(target)), Stage{whole});
    before = &stage->second;
    before->steps.push_back(&step);
    if (is_new) added.push_back(before);
  }
}

void time_stages(const std::vector<Stage*>& stages, Evaluator& evaluator, int jobs,
                 const Deadline& deadline) {
  for_each_in_parallel(stages.size(), jobs, [&](size_t index) {
    if (deadline.passed()) return;
    const Measurement result = evaluator.measure(stages[index]->plan, Checks::kBypassed, deadline);
    if (result.rejection) return;
    stages[index]->speedup = result.speedup;
    for (PlanTrace::Step* step : stages[index]->steps) step->speedup = result.speedup;
  });
}

void note_evidence(const Stage& stage, const Profile& profile) {
  for (PlanTrace::Step* step : stage.next_steps) {
    for (const KernelProfile& kernel : profile) {
      if (kernel.op == step->action.op()) step->evidence = kernel.text();
    }
  }
}

void profile_stages(std::vector<Stage*> stages, Evaluator& evaluator, const Deadline& deadline) {
  // The profiler holds the GPU, which the check of the last file must not wait long for.
  constexpr size_t kAtOnce = 16;
  constexpr double kSlowest = 0.02;
  std::erase_if(stages, [](const Stage* each) {
    return each->speedup < kSlowest || each->next_steps.empty();
  });
  for (size_t first = 0; first < stages.size() && !deadline.passed(); first += kAtOnce) {
    std::vector<PlanTrace> plans;
    for (size_t index = first; index < std::min(first + kAtOnce, stages.size()); ++index)
      plans.push_back(stages[index]->plan);
    size_t index = first;
    for (const Profile& profile : evaluator.profile(plans, deadline))
      note_evidence(*stages[index++], profile);
  }
}

}  // namespace

PlanTrace lower_plainly(PlanTrace plan, const ir::Target& target) {
  ir::Program program = plan.program(target);
  for (const std::string_view name : {"call_library", "tile_blocks"}) {
    const Transformation& lowering = named(registry(), name, "transformation");
    for (Actions open = candidates(lowering, program); !open.empty();
         open = candidates(lowering, program)) {
      program = open.front().apply(program, target);
      plan.steps.push_back({open.front()});
    }
  }
  return plan;
}

void measure_steps(Trace& trace, Evaluator& evaluator, int jobs, const Deadline& deadline) {
  // The first plan of each workload serves most calls, so fallbacks get only the time that is left.
  std::vector<PlanTrace*> plans;
  for (PlanTrace& plan : trace.plans) plans.push_back(&plan);
  std::stable_partition(plans.begin(), plans.end(), [&](const PlanTrace* plan) {
    return plan == trace.first_plan(plan->workload);
  });
  std::map<uint64_t, Stage> known;
  std::vector<std::vector<Stage*>> stages(plans.size());
  for (size_t index = 0; index < plans.size(); ++index)
    add_stages(*plans[index], *trace.target, known, stages[index]);

  std::future<void> profiling = std::async(std::launch::deferred, [] {});
  for (const std::vector<Stage*>& batch : stages) {
    time_stages(batch, evaluator, jobs, deadline);
    profiling.get();
    profiling = std::async(std::launch::async, [&] { profile_stages(batch, evaluator, deadline); });
  }
  profiling.get();
}

}  // namespace lora::mcts
