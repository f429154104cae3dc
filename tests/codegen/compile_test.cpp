#include "evaluator/assemble.hpp"
#include "evaluator/compiler.hpp"
#include "tests/support.hpp"

namespace lora::testing {
namespace {

using namespace evaluator;

std::string complaint(const std::string& source, const char* architecture) {
  try {
    return fs::exists(Compiler{LORA_NVCC, architecture}
                          .compile(source, Deadline::after(Seconds(600)))
                          .path())
               ? ""
               : "no library";
  } catch (const Rejection& rejection) {
    return fmt::format("{}: {}", rejection.kind_name(), rejection.reason);
  }
}

class RandomSequence : public ::testing::TestWithParam<uint64_t> {};

TEST_P(RandomSequence, Compiles) {
  const transforms::Trace trace{&target(), {}, {random_plan(GetParam(), target())}};
  EXPECT_EQ(complaint(emit_core(assemble(trace)), GetParam() % 2 == 0 ? "86" : "90"), "");
}

class RandomHopperSequence : public RandomSequence {};

TEST_P(RandomHopperSequence, Compiles) {
  const transforms::Trace trace{&target("sm_90a"), {}, {random_hopper_plan(GetParam())}};
  EXPECT_EQ(complaint(emit_core(assemble(trace)), GetParam() == 0   ? "75"
                                                  : GetParam() == 1 ? "90"
                                                                    : "90a"),
            "");
}

class RandomSpecialSequence : public RandomSequence {};

TEST_P(RandomSpecialSequence, Compiles) {
  const transforms::Trace trace{&target("sm_90a"), {}, {random_special_plan(GetParam())}};
  EXPECT_EQ(complaint(emit_core(assemble(trace)), GetParam() < 4   ? "86"
                                                  : GetParam() < 8 ? "75"
                                                                   : "90a"),
            "");
}

class RandomLayerSequence : public RandomSequence {};

TEST_P(RandomLayerSequence, Compiles) {
  const transforms::PlanTrace plan = random_layer_plan(GetParam());
  transforms::Trace trace = trace_for(plan.workload);
  trace.plans = {plan};
  EXPECT_EQ(complaint(emit_core(assemble(trace)), GetParam() % 4 == 0 ? "86" : "90a"), "");
}

INSTANTIATE_TEST_SUITE_P(Seeded, RandomLayerSequence, ::testing::Range<uint64_t>(0, 21));
INSTANTIATE_TEST_SUITE_P(Seeded, RandomSpecialSequence, ::testing::Range<uint64_t>(0, 18));
INSTANTIATE_TEST_SUITE_P(Seeded, RandomHopperSequence, ::testing::Range<uint64_t>(0, 12));
INSTANTIATE_TEST_SUITE_P(Seeded, RandomSequence, ::testing::Range<uint64_t>(0, 40));

TEST(Compiler, BuildsTensorCoreKernelsForACardWithout) {
  EXPECT_EQ(complaint(emit_core(assemble(sample_trace())), "75"), "");
}

TEST(Compiler, ReportsTheSpillsOfEachKernel) {
  const transforms::Trace trace{
      &target(),
      {},
      {plan_of({"tile_blocks(op=WX, rows=128, cols=128)", "limit_registers(kernel=WX, blocks=3)",
                "tile_blocks(op=Bt, rows=16, cols=32)", "call_library(op=BtX)",
                "call_library(op=ABtX)", "call_library(op=Y)"})}};
  EXPECT_THAT(
      Compiler({LORA_NVCC, "86"})
          .compile(emit_core(assemble(trace)), Deadline::after(Seconds(600)))
          .spills,
      ::testing::ElementsAre(::testing::Pair("Bt", 0), ::testing::Pair("WX", ::testing::Gt(0))));
}

TEST(Compiler, ReportsTheFirstError) {
  EXPECT_THAT(complaint("int x = undeclared;", "86"),
              ::testing::ContainsRegex("does not compile: .*undeclared"));
}

}  // namespace
}  // namespace lora::testing
