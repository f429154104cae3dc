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

constexpr uint64_t kLayerSeeds = 280;

double distance(const ir::Matrix& a, const ir::Matrix& b) {
  double squares = 0;
  for (size_t i = 0; i < a.values.size(); ++i) squares += std::pow(a.values[i] - b.values.at(i), 2);
  return std::sqrt(squares);
}

TEST(RandomSequences, OfLayersAreAsAccurateAsTheReference) {
  for (uint64_t seed = 0; seed < kLayerSeeds; ++seed) {
    const PlanTrace plan = random_layer_plan(seed);
    const ir::Program program = program_of(plan);
    SCOPED_TRACE(fmt::format("seed {}\n{}", seed, to_text(program)));
    ir::Inputs inputs = inputs_for(plan.workload);
    for (const std::string& name : program.inputs)
      inputs[name] = rounded(program.tensor(name).type, inputs[name]);
    ir::Matrix actual;
    ASSERT_NO_THROW(actual = interpret(program, inputs));
    const ir::Matrix expected = interpret(plan.workload.reference(), inputs);
    if (!program.narrow()) {
      EXPECT_EQ(actual, expected);
      continue;
    }
    const Problem& problem = *plan.workload.problem;
    const Problem* wide = Problem::of(problem.expression().text, "float32",
                                      {problem.fixed().begin(), problem.fixed().end()});
    const ir::Matrix exact =
        interpret(wide->reference(ir::Type::kF32, plan.workload.tokens), inputs);
    // The ratio of a few errors is noise.
    const double slack =
        exact.values.size() < 1000 ? 4e-3 * distance(exact, {exact.rows, exact.cols}) : 0;
    EXPECT_LE(distance(actual, exact), 1.1 * distance(expected, exact) + slack);
  }
}

TEST(RandomSequences, OfGuardedRectanglesAgreeWithTheReference) {
  const Problem* problem =
      Problem::of(kLayouts.front().expression, "float32", {{"out", 256}, {"in", 320}, {"rank", 5}});
  const std::vector<Workload> workloads = all_workloads(problem, {264, 264});
  for (uint64_t seed = 0; seed < 24; ++seed) {
    const Workload& workload = workloads.at(seed % workloads.size());
    const ir::Program program = program_of(random_walk(workload, seed));
    SCOPED_TRACE(fmt::format("seed {}\n{}", seed, to_text(program)));
    const ir::Inputs inputs = inputs_for(workload);
    ir::Matrix actual;
    ASSERT_NO_THROW(actual = interpret(program, inputs));
    EXPECT_LE(largest_difference(actual, interpret(workload.reference(), inputs)),
              workload.mode == kModes.front() ? 5e-5 : 4e-3);
  }
}

TEST(RandomSequences, UseEveryTransformation) {
  std::set<const Transformation*> used;
  for (uint64_t seed = 0; seed < kLayerSeeds; ++seed) {
    for (const Action& action : random_layer_plan(seed).actions())
      used.insert(action.transformation);
  }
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
