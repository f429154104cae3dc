#include "evaluator/assemble.hpp"
#include "mcts/step_gains.hpp"
#include "tests/support.hpp"

namespace lora::testing {
namespace {

using evaluator::assemble;
using ::testing::Not;

TEST(Module, ShipsTheTextThatTheSearchCompiles) {
  const codegen::Module module = assemble(sample_trace());
  const std::string core = emit_core(module);
  EXPECT_THAT(core, Not(HasSubstr("#include <torch")));
  EXPECT_THAT(emit_extension(module),
              HasSubstr(core.substr(0, core.find("extern \"C\" const char* lora_describe"))));
}

TEST(Module, IsSelfContainedAndShowsItsTrace) {
  const std::string file = emit_extension(assemble(sample_trace()));
  EXPECT_THAT(file, Not(HasSubstr("#include \"")));
  EXPECT_THAT(file, HasSubstr("//   double_buffer(kernel=Y, loop=k, stages=3)\n"));
}

TEST(Module, HasOnlyTheHelpersThatItUses) {
  transforms::Trace trace = sample_trace();
  EXPECT_THAT(emit_core(assemble(trace)), HasSubstr("ldmatrix"));
  trace.plans = {trace.plans.at(2)};
  EXPECT_THAT(emit_core(assemble(trace)),
              Not(::testing::AnyOf(HasSubstr("ldmatrix"), HasSubstr("cp.async"))));
}

TEST(Module, PrintsACommonKernelOnce) {
  transforms::Trace trace = sample_trace();
  trace.plans = {trace.plans.at(0), trace.plans.at(0)};
  EXPECT_THAT(emit_core(assemble(trace)), HasSubstr("using fp32_scaled::kernel_Y;"));
}

TEST(Module, SharesOnlyTheReferencesOwnThinProduct) {
  const std::string core = emit_core(assemble({&target()}));
  EXPECT_THAT(core, HasSubstr(R"(host.matmul_once(0, "BtX", BtX, Bt, X);)"));
  EXPECT_THAT(core, HasSubstr("host.matmul(0, WX, W, X,"));
  EXPECT_THAT(core, HasSubstr("host.matmul(0, ABtX, A, BtX,"));
}

TEST(Module, BuildsATraceOfTheFirstRelease) {
  const auto trace =
      transforms::Trace::parse(evaluator::read_file(LORA_TESTS_DIR "/released/trace_v1.json"));
  EXPECT_EQ(assemble(trace).plans.size(), 5);
  EXPECT_THAT(emit_extension(assemble(trace)), HasSubstr("wgmma"));
}

TEST(Module, BuildsALayersTraceOfRelease03) {
  const transforms::Trace trace =
      transforms::Trace::parse(evaluator::read_file(LORA_TESTS_DIR "/released/trace_v2.json"));
  EXPECT_THAT(emit_extension(assemble(trace)), HasSubstr("op.plans.back().max_size = 600000;"));
}

TEST(Module, FencesLoadsFromARingBeforeItIsRefilled) {
  const auto fences = [](const Lines& more) {
    Lines steps{"split_precision(op=WX, type=f16)", "tile_blocks(op=WX, rows=64, cols=64)",
                "tile_reduction(kernel=WX, loop=k, depth=32)", "stage_shared(kernel=WX, loop=k)",
                "specialize_warps(kernel=WX, loop=k, stages=3)"};
    steps.insert(steps.end(), more.begin(), more.end());
    const transforms::PlanTrace plan = mcts::lower_plainly(plan_of(steps), target("sm_90a"));
    return emit_core(assemble({&target("sm_90a"), {}, {plan}})).find("ring.finish_loads();") !=
           std::string::npos;
  };
  EXPECT_TRUE(fences({}));
  EXPECT_FALSE(fences({"use_mma(kernel=WX, loop=k, instruction=wgmma_f16)"}));
}

TEST(Module, GivesUpSpentInputsBeforeItTakesTheMainProductsResult) {
  for (const char* lowering : {"call_library(op=WX)", "tile_blocks(op=WX, rows=64, cols=64)"}) {
    const transforms::PlanTrace plan =
        mcts::lower_plainly(plan_of({"split_precision(op=WX, type=f16)", lowering}), target());
    EXPECT_THAT(emit_core(assemble({&target(), {}, {plan}})),
                HasSubstr("  host.release(0);\n"
                          "  const Matrix WX = host.allocate(Type::kF32, M, N);\n"));
  }
}

TEST(Module, UnrollsALongCopyOnlyInBatches) {
  const transforms::PlanTrace plan = mcts::lower_plainly(
      plan_of({"tile_blocks(op=WX, rows=32, cols=32)", "tile_warps(kernel=WX, rows=32, cols=32)",
               "tile_reduction(kernel=WX, loop=k, depth=128)", "stage_shared(kernel=WX, loop=k)"}),
      target());
  EXPECT_THAT(emit_core(assemble({&target(), {}, {plan}})),
              HasSubstr("#pragma unroll 32\n    for (int i = 0; i < 128; ++i) {"));
}

TEST(Module, NamesAnIllegalStepOrAnOpenOperation) {
  transforms::Trace trace = sample_trace();
  trace.plans[1] = plan_of({"call_library(op=WX)", "swizzle(kernel=WX)"});
  EXPECT_EQ(refusal_of([&] { assemble(trace); }),
            "plan 2: step 2, swizzle(kernel=WX): WX is not a kernel");
  trace.plans[1].steps.pop_back();
  EXPECT_THAT(refusal_of([&] { assemble(trace); }), HasSubstr("plan 2: no step lowers Bt"));
}

}  // namespace
}  // namespace lora::testing
