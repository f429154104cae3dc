#include "ir/fingerprint.hpp"
#include "ir/printer.hpp"
#include "tests/support.hpp"
#include "transforms/registry.hpp"

namespace lora::testing {
namespace {

using namespace transforms;

constexpr uint64_t kSeeds = 400;

PlanTrace plan_for(uint64_t seed) {
  return seed < 300   ? random_plan(seed)
         : seed < 340 ? random_hopper_plan(seed)
                      : random_special_plan(seed);
}

TEST(RandomSequences, AgreeWithTheReferenceInTheInterpreter) {
  for (uint64_t seed = 0; seed < kSeeds; ++seed) {
    const PlanTrace plan = plan_for(seed);
    const Mode& plan_mode = plan.workload.mode;
    const ir::Program program = program_of(plan);
    SCOPED_TRACE(fmt::format("seed {}\n{}", seed, to_text(program)));
    ASSERT_TRUE(program.lowered());
    // In TF32 a change in the last bit of B' X can change how it is rounded to eleven bits.
    const bool is_fp32 = plan_mode.precision == ir::Type::kF32;
    const double tolerance = !is_fp32 ? 2e-3 : program.guard ? 5e-5 : 0;
    ir::Matrix actual;
    ASSERT_NO_THROW(actual = interpret(program, small_inputs()));
    EXPECT_LE(largest_difference(actual, interpret(reference_program(plan_mode), small_inputs())),
              tolerance);
  }
}

TEST(RandomSequences, UseEveryTransformation) {
  std::set<const Transformation*> used;
  for (uint64_t seed = 0; seed < kSeeds; ++seed) {
    for (const Action& action : plan_for(seed).actions()) used.insert(action.transformation);
  }
  for (const Transformation& each : registry()) EXPECT_TRUE(used.contains(&each)) << each.name;
}

TEST(CommutingActions, ReachOneHash) {
  const std::string tile = "tile_blocks(op=WX, rows=32, cols=64)";
  const std::string split = "split_precision(op=BtX, type=bf16)";
  const std::string unroll = "unroll(kernel=WX, loop=k, factor=2)";
  EXPECT_EQ(canonical_hash(after({tile, unroll, split})),
            canonical_hash(after({split, tile, unroll})));
  EXPECT_NE(canonical_hash(after({tile, split})), canonical_hash(after({tile, unroll, split})));
}

}  // namespace
}  // namespace lora::testing
