#include "evaluator/assemble.hpp"
#include "evaluator/compiler.hpp"
#include "tests/support.hpp"

namespace lora::testing {
namespace {

using namespace evaluator;

std::string complaint(const std::string& source, int capability) {
  try {
    return fs::exists(Compiler{LORA_NVCC, capability}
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
  const transforms::Trace trace{&target(), {}, {random_plan(GetParam())}};
  EXPECT_EQ(complaint(emit_core(assemble(trace)), GetParam() % 2 == 0 ? 86 : 90), "");
}

INSTANTIATE_TEST_SUITE_P(Seeded, RandomSequence, ::testing::Range<uint64_t>(0, 40));

TEST(Compiler, BuildsTensorCoreKernelsForACardWithout) {
  EXPECT_EQ(complaint(emit_core(assemble(sample_trace())), 75), "");
}

TEST(Compiler, ReportsTheFirstError) {
  EXPECT_THAT(complaint("int x = undeclared;", 86),
              ::testing::ContainsRegex("does not compile: .*undeclared"));
}

}  // namespace
}  // namespace lora::testing
