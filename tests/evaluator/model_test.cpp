#include "evaluator/kernel_cost.hpp"
#include "evaluator/learned_model.hpp"
#include "evaluator/statistics.hpp"
#include "ir/dataflow.hpp"
#include "ir/library_order.hpp"
#include "tests/support.hpp"

namespace lora::testing {
namespace {

using namespace evaluator;
using namespace transforms;

Measurement predict(const PlanTrace& plan) {
  return CostModel(target("sm_90"), {}).predict(program_of(plan), plan.workload);
}

TEST(CostModel, MissesEachStepThatMakesAKernelFast) {
  const PlanTrace whole = sample_trace().plans.front();
  for (const std::string_view step : {"swizzle(kernel=Y)", "vectorize(kernel=split_X, bytes=16)"}) {
    PlanTrace without = whole;
    ASSERT_EQ(
        std::erase_if(without.steps, [&](const auto& each) { return each.action.text() == step; }),
        1);
    EXPECT_LT(predict(without).speedup, predict(whole).speedup) << step;
  }
  EXPECT_DOUBLE_EQ(predict(plan_of({})).speedup, 1);
}

TEST(CostModel, ForeseesTheSelfCheck) {
  Lines steps{"split_precision(op=WX, type=f16)", "tile_blocks(op=WX, rows=128, cols=64)",
              "tile_reduction(kernel=WX, loop=k, depth=32)", "stage_shared(kernel=WX, loop=k)",
              "use_mma(kernel=WX, loop=k, instruction=mma_f16)"};
  EXPECT_THAT(predict(plan_of(steps)).rejection.value().reason, HasSubstr("relative error"));
  steps.emplace_back("promote(kernel=WX, loop=k, every=8)");
  EXPECT_FALSE(predict(plan_of(steps)).rejection);
  EXPECT_TRUE(predict(plan_of({"narrow_operands(op=BtX)"}, "tf32")).rejection);
}

TEST(CostModel, TakesTheCompilersSpillsIntoAccount) {
  const CostModel model(target("sm_90"), {});
  const ir::Program program = program_of(sample_trace().plans.front());
  EXPECT_LT(model.forecast(program, {mode("fp32"), kFanInScaled}, {{"Y", 3000}}).speedup,
            0.5 * model.forecast(program, {mode("fp32"), kFanInScaled}).speedup);
}

TEST(CostModel, CountsTheRegistersOfAGuessesEstimate) {
  const ir::Target& hopper = target("sm_90a");
  const auto guess_time = [&](int rows) {
    const PlanTrace plan = plan_of(
        {"fuse_epilogue(op=Y, product=WX)", "speculate(op=Y, interval=64)",
         fmt::format("tile_blocks(op=Y_guess, rows={}, cols=128)", rows),
         "tile_reduction(kernel=Y_guess, loop=k, depth=32)", "stage_shared(kernel=Y_guess, loop=k)",
         "specialize_warps(kernel=Y_guess, loop=k, stages=4)",
         "use_mma(kernel=Y_guess, loop=k, instruction=wgmma_f16)",
         "lend_registers(kernel=Y_guess)"});
    const ir::Program program = plan.program(hopper);
    const Forecast forecast = CostModel(hopper, {}).forecast(program, plan.workload);
    return forecast.ops.at(position(program, program.op("Y_guess"))).front() / forecast.speedup;
  };
  // Three groups of warps have the registers for two tiles, but a guess holds three.
  EXPECT_GT(guess_time(192), 1.2 * guess_time(128));
}

TEST(CostModel, PrefersWideAccessesWhereMemoryIsTheLimit) {
  const auto split_time = [](const Lines& more) {
    Lines steps{"split_precision(op=WX, type=f16)", "tile_blocks(op=split_X, rows=128, cols=64)",
                "fuse_survey(kernel=split_X, input=X)",
                "tile_warps(kernel=split_X, rows=64, cols=32)"};
    steps.insert(steps.end(), more.begin(), more.end());
    const transforms::PlanTrace plan = plan_of(steps);
    const ir::Program program = program_of(plan);
    const Forecast forecast = CostModel(target("sm_90a"), {}).forecast(program, plan.workload);
    return forecast.ops.at(position(program, program.op("split_X"))).front() / forecast.speedup;
  };
  EXPECT_GT(split_time({}), 1.03 * split_time({"tile_threads(kernel=split_X, lanes=8, run=4)",
                                               "vectorize(kernel=split_X, bytes=16)"}));
}

TEST(CostModel, SeesOneWarpCrawlThroughUnalignedRows) {
  const auto kernel_time = [](int length) {
    const Workload workload =
        layer("x[tokens,in] @ W[out,in].T", "bfloat16", {{"in", length}, {"out", 128}}, 16);
    const ir::Program program = program_of(
        plan_of({"tile_blocks(op=Y, rows=16, cols=32)", "tile_warps(kernel=Y, rows=16, cols=32)",
                 "tile_reduction(kernel=Y, loop=k, depth=256)", "stage_shared(kernel=Y, loop=k)",
                 "use_mma(kernel=Y, loop=k, instruction=mma_bf16)", "swizzle(kernel=Y)",
                 "vectorize(kernel=Y, bytes=16)"},
                workload));
    return kernel_cost(program, std::get<ir::Kernel>(program.op("Y").node), target("sm_90a"),
                       uniform_sizes(program, 16), 0)
        .seconds;
  };
  EXPECT_GT(kernel_time(1023), 5 * kernel_time(1024));
}

TEST(LearnedModel, GrowsSureOfWhatItHasSeenButNotOfAnotherRunsLevel) {
  const Sketch sketch{2, {{1, 1}, {20, 0.1}}};
  LearnedModel model;
  EXPECT_EQ(model.speedup(sketch), 2);
  model.learn(sketch, 3, {7, 0.05});
  EXPECT_GT(model.believe(sketch).deviation, 0.2);
  model.learn(sketch, 2.5, {});
  EXPECT_NEAR(model.speedup(sketch), 2.5, 0.01);
  EXPECT_LT(model.believe(sketch).deviation, 0.01);
  EXPECT_NEAR(model.believe(sketch).improvement_over(2), std::log(1.25), 0.01);
}

TEST(RankCorrelation, SeesOnlyTheOrder) {
  EXPECT_DOUBLE_EQ(rank_correlation({1, 2, 3, 4}, {-9, 0, 1, 1e6}), 1);
  EXPECT_NEAR(rank_correlation({1, 2, 3, 4}, {5, 5, 2, 1}), -0.9487, 1e-4);
}

TEST(PairedSpeedup, IsAGeometricMeanThatIgnoresAStall) {
  Times ours{std::vector(21, 1.0), std::vector(21, 1.0)};
  ours[0][3] = 50;
  const Speedup speedup = paired_speedup({std::vector(21, 2.0), std::vector(21, 8.0)}, ours);
  EXPECT_DOUBLE_EQ(speedup.value, 4);
  EXPECT_DOUBLE_EQ(speedup.low, 4);
}

TEST(PairedSpeedup, CoversTheTruthNineteenTimesInTwenty) {
  std::mt19937 random(1);
  std::lognormal_distribution<double> noise(0, 0.05);
  int covered = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<double> ours(21);
    for (double& time : ours) time = noise(random);
    const Speedup speedup = paired_speedup({std::vector(21, 1.0)}, {ours});
    covered += speedup.low <= 1 && 1 <= speedup.high ? 1 : 0;
  }
  EXPECT_THAT(covered, ::testing::AllOf(::testing::Ge(1900), ::testing::Le(1980)));
}

}  // namespace
}  // namespace lora::testing
