#include "evaluator/profiler.hpp"

#include "tests/support.hpp"

namespace lora::testing {
namespace {

using namespace evaluator;
using transforms::Bottleneck;

TEST(Profile, NamesEachBottleneck) {
  const auto named_for = [](KernelProfile kernel) {
    kernel.active = kernel.active > 0 ? kernel.active : 0.95;
    return kernel.bottleneck();
  };
  EXPECT_EQ(named_for({.op = "", .tensor = 0.8, .shared = 0.65}), Bottleneck::kTensorPipe);
  EXPECT_EQ(named_for({.op = "", .fma = 0.7}), Bottleneck::kFmaPipe);
  EXPECT_EQ(named_for({.op = "", .memory = 0.79}), Bottleneck::kMemory);
  EXPECT_EQ(named_for({.op = "", .shared = 0.7, .conflicts = 0.01}), Bottleneck::kSharedMemory);
  EXPECT_EQ(named_for({.op = "", .shared = 0.9, .conflicts = 0.7}), Bottleneck::kBankConflicts);
  EXPECT_EQ(named_for({.op = "", .tensor = 0.3, .memory = 0.2}), Bottleneck::kOccupancy);
  EXPECT_EQ(named_for({.op = "", .tensor = 0.3, .active = 0.4}), Bottleneck::kFewBlocks);
}

TEST(Profiler, ReadsAReportOfNsightCompute) {
  const Profile launches = parse_counters(read_file(LORA_TESTS_DIR "/evaluator/counters.csv"));
  ASSERT_EQ(launches.size(), 3);
  EXPECT_EQ(launches[0].text(),
            "split_X takes 24 us, bound by memory (tensor 0%, FMA 11%, memory 63%, shared 3% with "
            "43% conflicts, occupancy 17%, active 83%, 146 registers)");
  EXPECT_EQ(launches[1].bottleneck(), Bottleneck::kFewBlocks);
}

TEST(Profiler, PassesOnWhyItCouldNotReadTheCounters) {
  EXPECT_THAT(
      refusal_of([] {
        parse_counters(
            "==PROF== Connected\n==ERROR== ERR_NVGPUCTRPERM - no permission\n==ERROR== Failed\n");
      }),
      HasSubstr("ERR_NVGPUCTRPERM"));
}

}  // namespace
}  // namespace lora::testing
