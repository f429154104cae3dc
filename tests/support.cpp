#include "tests/support.hpp"

#include "mcts/step_gains.hpp"
#include "transforms/registry.hpp"

namespace lora::testing {

using namespace ir;
using namespace transforms;

const Target& target(std::string_view name) { return named(kTargets, name, "target"); }
const Mode& mode(std::string_view name) { return named(kModes, name, "mode"); }

PlanTrace plan_of(const Lines& actions, std::string_view mode_name) {
  PlanTrace plan{{mode(mode_name), kFanInScaled}, {}};
  for (const std::string& action : actions) plan.steps.push_back({Action::parse(action)});
  return plan;
}

Program program_of(const PlanTrace& plan, const Target& limits) { return plan.program(limits); }

Program after(const Lines& actions, std::string_view mode_name) {
  return program_of(plan_of(actions, mode_name));
}

Trace sample_trace() {
  return Trace::parse(evaluator::read_file(LORA_TESTS_DIR "/sample_trace.json"));
}

namespace {

PlanTrace continue_randomly(PlanTrace plan, uint64_t seed, const Target& limits) {
  std::mt19937_64 random(seed);
  Program program = program_of(plan, limits);
  // Each sweep passes over some transformations, so that later sweeps apply them out of order.
  for (int sweep = 0; sweep < 4; ++sweep) {
    for (const Transformation& transformation : registry()) {
      const Actions actions = candidates(transformation, program);
      const double odds = transformation.name == "call_library" ? 0.2 : transformation.appeal;
      if (actions.empty() || !std::bernoulli_distribution(odds)(random)) continue;
      // Candidates for the output come first, and those lead to the deepest schedules.
      const Action& action =
          actions[std::min(random() % actions.size(), random() % actions.size())];
      try {
        Program next = action.apply(program, limits);
        if (next.rounds_freely() && !plan.workload.scale.allows_rounding) continue;
        program = std::move(next);
        plan.steps.push_back({action});
      } catch (const Refusal&) {
        continue;
      }
    }
  }
  plan = mcts::lower_plainly(plan, limits);
  const Actions overlaps = candidates(registry().back(), program_of(plan, limits));
  if (!overlaps.empty() && random() % 2 == 0)
    plan.steps.push_back({overlaps[random() % overlaps.size()]});
  return plan;
}

}  // namespace

PlanTrace random_plan(uint64_t seed, const Target& limits) {
  return continue_randomly({{kModes.at(seed % 3 / 2), kFanInScaled}, {}}, seed, limits);
}

PlanTrace random_hopper_plan(uint64_t seed) {
  const Lines start{
      "fuse_epilogue(op=Y, product=WX)",
      fmt::format("split_precision(op=Y, type={})", seed % 4 == 0 ? "bf16" : "f16"),
      fmt::format("tile_blocks(op=Y, rows={}, cols={})", 64 * (1 + seed % 2),
                  64 * (1 + seed / 2 % 3)),
      fmt::format("tile_reduction(kernel=Y, loop=k, depth={})", 16 << seed / 6 % 3),
      "stage_shared(kernel=Y, loop=k)",
      fmt::format("specialize_warps(kernel=Y, loop=k, stages={})", seed / 6 % 3 == 2 ? 2 : 3)};
  return continue_randomly(plan_of(start), seed, target("sm_90a"));
}

PlanTrace random_special_plan(uint64_t seed, const Target& limits) {
  struct Kind {
    Lines cut;
    std::string_view op, type;
  };
  const std::array kinds{
      Kind{{"speculate(op=Y, interval=64)"}, "Y_guess", "f16"},
      Kind{{"round_operands(op=Y)"}, "Y", "tf32"}, Kind{{"slice_integers(op=Y)"}, "Y", "i8"},
      Kind{{"narrow_cross_terms(op=Y)", "scale_lines(op=Y_cross)"}, "Y_cross", "i8"}};
  const size_t kind = seed % kinds.size();
  const auto& [cut, op, type] = kinds.at(kind);
  const uint64_t turn = seed / kinds.size();
  const bool producer = limits.warpgroups && turn % 3 != 0;
  Lines start{fmt::format("tile_blocks(op={}, rows={}, cols={})", op, producer ? 128 : 64,
                          producer && turn % 2 == 0 ? 128 : 64),
              fmt::format("tile_reduction(kernel={}, loop=k, depth=32)", op),
              fmt::format("stage_shared(kernel={}, loop=k)", op),
              producer ? fmt::format("specialize_warps(kernel={}, loop=k, stages=3)", op)
                       : fmt::format("tile_warps(kernel={}, rows=32, cols=32)", op),
              fmt::format("use_mma(kernel={}, loop=k, instruction={}mma_{})", op,
                          producer ? "wg" : "", type)};
  start.insert(start.begin(), cut.begin(), cut.end());
  start.insert(start.begin(), "fuse_epilogue(op=Y, product=WX)");
  start.emplace_back("call_library(op=BtX)");
  if (kind == 0)
    start.insert(start.end(),
                 {"tile_blocks(op=Y, rows=128, cols=128)",
                  "tile_reduction(kernel=Y, loop=k, depth=32)", "stage_shared(kernel=Y, loop=k)"});
  PlanTrace plan = plan_of(start, kind == 1 ? "tf32" : "fp32");
  if (kind < 2) plan.workload.scale = kUnitVariance;
  return continue_randomly(std::move(plan), seed, limits);
}

const Inputs& small_inputs() {
  static const Inputs inputs = [] {
    std::mt19937 random(1);
    const auto draw = [&](int rows, int cols, float fan_in) {
      Matrix matrix(rows, cols);
      std::normal_distribution<float> gaussian(0, 1 / std::sqrt(fan_in));
      for (float& value : matrix.values) value = gaussian(random);
      return matrix;
    };
    return Inputs{{"W", draw(75, 83, 83)},
                  {"X", draw(83, 70, 1)},
                  {"A", draw(75, 16, 16)},
                  {"B", draw(83, 16, 83)}};
  }();
  return inputs;
}

double largest_difference(const Matrix& a, const Matrix& b) {
  EXPECT_EQ(std::tie(a.rows, a.cols), std::tie(b.rows, b.cols));
  double largest = 0;
  for (size_t i = 0; i < a.values.size(); ++i) {
    const double difference = std::abs(a.values[i] - b.values.at(i));
    largest = std::isnan(difference) ? INFINITY : std::max(largest, difference);
  }
  return largest;
}

}  // namespace lora::testing
