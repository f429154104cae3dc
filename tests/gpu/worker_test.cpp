// Generated code and the worker, on a real GPU.
#include <boost/algorithm/string/replace.hpp>
#include <future>

#include "evaluator/assemble.hpp"
#include "evaluator/gpu_evaluator.hpp"
#include "evaluator/parallel.hpp"
#include "ir/printer.hpp"
#include "tests/support.hpp"

namespace lora::testing {
namespace {

using namespace evaluator;
using namespace transforms;

/// Large enough for a persistent block to take several tiles.
constexpr SizeRange kSeveralWaves{1600, 1800};

class OnGpu : public ::testing::Test {
 protected:
  void SetUp() override {
    if (worker.card().name.empty()) GTEST_SKIP() << "there is no GPU";
  }

  /// What the worker makes of a library plan that is followed by the `sabotage` of one kernel.
  std::string verdict_on(const std::string& sabotage) {
    std::string core = emit_core(assemble({&target(), {}, {sample_trace().plans.at(2)}}));
    boost::replace_first(
        core, "namespace fp32_unit {",
        "namespace fp32_unit {\n__global__ void spoil(volatile float* y, float* w) { " + sabotage +
            " }");
    boost::replace_last(
        core, "/*accumulate=*/true);",
        "true); spoil<<<1, 1, 0, host.stream(0)>>>((float*)Y.data, (float*)W.data);");
    try {
      const Library library = compiler.compile(core, deadline);
      return worker
          .ask({{{library.path().string()}}, false, false, {4096}, 1}, Seconds(5), deadline)
          .timings.at(0)
          .objection;
    } catch (const Rejection& rejection) {
      return fmt::format("{}: {}", rejection.kind_name(), rejection.reason);
    }
  }

  void expect_right(const ir::Target& limits, uint64_t seeds,
                    const std::function<PlanTrace(uint64_t)>& plan_for, uint64_t least_served,
                    SizeRange sizes = kSeveralWaves) {
    GpuEvaluator evaluator(worker, {compiler, {&limits, sizes}, 1});
    std::atomic<uint64_t> next = 0;
    std::atomic<uint64_t> served = 0;
    const auto work = [&] {
      for (uint64_t seed = next++; seed < seeds; seed = next++) {
        const PlanTrace plan = plan_for(seed);
        const Measurement result = evaluator.measure(plan, Checks::kAsShipped, deadline);
        served += result.rejection ? 0 : 1;
        if (!result.rejection) continue;
        fmt::print("seed {} steps aside: {}\n", seed, result.rejection->reason);
        // A plan may round too differently to be used. A fault in its code is far larger than that.
        EXPECT_THAT(
            result.rejection->reason,
            ::testing::ContainsRegex(
                "spills|library's bits|largest error|too large|relative error is .*e-0[5-9]"))
            << "seed " << seed << "\n"
            << to_text(program_of(plan));
      }
    };
    std::vector<std::future<void>> threads(std::max(1U, std::thread::hardware_concurrency()));
    for (auto& thread : threads) thread = std::async(std::launch::async, work);
    for (auto& thread : threads) thread.get();
    EXPECT_GE(served, least_served);
  }

  ScratchFolder folder;
  Deadline deadline = Deadline::after(Seconds(1200));
  WorkerPool worker{{Command{}}, LORA_WORKER, folder.path() / "log", deadline};
  Compiler compiler{LORA_NVCC, std::to_string(worker.card().capability)};
};

TEST_F(OnGpu, RandomSequencesComputeTheOperator) {
  expect_right(
      target(), 64, [](uint64_t seed) { return random_plan(seed, target()); }, 21);
}

TEST_F(OnGpu, RandomHopperSequencesComputeTheOperator) {
  if (worker.card().capability != 90) GTEST_SKIP() << "the GPU is not a Hopper";
  compiler.architecture = "90a";
  expect_right(target("sm_90a"), 24, random_hopper_plan, 8);
}

TEST_F(OnGpu, SpeculativeExactAndIntegerPlansAreServed) {
  const bool hopper = worker.card().capability == 90;
  if (hopper) compiler.architecture = "90a";
  const ir::Target& limits = target(hopper ? "sm_90a" : "sm_86");
  expect_right(limits, 28, [&](uint64_t seed) { return random_special_plan(seed, limits); }, 20,
               {});
}

TEST_F(OnGpu, RandomLayerSequencesPassTheGate) {
  const bool hopper = worker.card().capability == 90;
  if (hopper) compiler.architecture = "90a";
  const ir::Target& limits = target(hopper ? "sm_90a" : "sm_86");
  for_each_in_parallel(
      140, static_cast<int>(std::thread::hardware_concurrency()), [&](size_t seed) {
        const PlanTrace plan = random_layer_plan(seed, 5, limits);
        GpuEvaluator evaluator(worker, {compiler, trace_for(plan.workload, limits), 1});
        const Measurement result = evaluator.measure(plan, Checks::kAsShipped, deadline);
        if (!result.rejection) return;
        // Only a kernel of float32 must sum as the library does.
        EXPECT_THAT(result.rejection->reason,
                    ::testing::ContainsRegex(program_of(plan).narrow() ? "spills"
                                                                       : "spills|library's bits"))
            << "seed " << seed << "\n"
            << to_text(program_of(plan));
      });
}

TEST_F(OnGpu, TheSampleFilePassesEveryFamilyOfInputs) {
  GpuEvaluator evaluator(worker, {compiler, {&target()}, 1});
  for (const Workload& each : all_workloads()) {
    const Confirmation result = evaluator.confirm(sample_trace(), {&target()}, each, deadline);
    EXPECT_FALSE(result.rejection) << result.rejection->reason;
    RecordProperty(each.name(), fmt::format("{:.3f}", result.speedup.value));
  }
}

TEST_F(OnGpu, TheAuditCatchesAnEstimateThatIsTooLow) {
  std::string core = emit_core(assemble({&target(), {}, {sample_trace().plans.at(1)}}));
  boost::replace_first(core, "root(squares", "0.5F * root(squares");
  const Library library = compiler.compile(core, deadline);
  const protocol::Reply reply =
      worker.ask({{{library.path().string()}}, false, false, {4096}, 1}, Seconds(30), deadline);
  EXPECT_THAT(reply.timings.at(0).objection,
              HasSubstr("the audit found errors beyond their estimate"));
}

TEST_F(OnGpu, TheProfilerNamesBankConflicts) {
  std::string complaint;
  Profiler profiler("ncu", worker, [&](const std::string& text) { complaint = text; });
  GpuEvaluator evaluator(worker, {compiler, {&target()}, 1, &profiler});
  const PlanTrace swizzled = sample_trace().plans.front();
  PlanTrace plain = swizzled;
  std::erase_if(plain.steps,
                [](const auto& each) { return each.action.text() == "swizzle(kernel=Y)"; });
  const std::vector<Profile> profiles = evaluator.profile({plain, swizzled}, deadline);
  if (profiles.empty()) GTEST_SKIP() << complaint;
  EXPECT_EQ(profiles.at(0).back().bottleneck(), Bottleneck::kBankConflicts)
      << profiles[0].back().text();
  EXPECT_NE(profiles.at(1).back().bottleneck(), Bottleneck::kBankConflicts)
      << profiles[1].back().text();
}

TEST_F(OnGpu, BadCandidatesAreCaught) {
  EXPECT_THAT(verdict_on("y[12345] = nanf(\"\");"), HasSubstr("unwritten or not finite"));
  EXPECT_THAT(verdict_on("y[12] += 1;"), HasSubstr("does not give the library's bits"));
  EXPECT_THAT(verdict_on("if (fabsf(w[0]) + fabsf(w[1]) + fabsf(w[2]) > 0.2f) w[7] += 1;"),
              HasSubstr("changes its inputs"));
  EXPECT_THAT(verdict_on("y[1LL << 40] = 0;"), HasSubstr("crashes"));
  EXPECT_THAT(verdict_on("while (y[0] != 12345) {}"), HasSubstr("times out"));
  EXPECT_EQ(verdict_on(""), "");
}

}  // namespace
}  // namespace lora::testing
