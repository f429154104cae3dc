#include "tests/support.hpp"

#include "mcts/dice.hpp"
#include "mcts/step_gains.hpp"
#include "mcts/walk.hpp"
#include "transforms/registry.hpp"

namespace lora::testing {

using namespace ir;
using namespace transforms;

const Target& target(std::string_view name) { return named(kTargets, name, "target"); }
const Mode& mode(std::string_view name) { return named(kModes, name, "mode"); }

PlanTrace plan_of(const Lines& actions, std::string_view mode_name) {
  return plan_of(actions, {mode(mode_name), kFanInScaled});
}

PlanTrace plan_of(const Lines& actions, const Workload& workload) {
  PlanTrace plan{workload, {}};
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

Workload layer(std::string_view expression, std::string_view dtype, const Problem::Sizes& sizes,
               int most) {
  return all_workloads(Problem::of(expression, dtype, sizes), {1, most}).back();
}

Trace trace_for(const Workload& workload, const Target& limits) {
  return {.target = &limits,
          .sizes = workload.tokens.value_or(SizeRange{}),
          .problem = workload.problem};
}

PlanTrace random_layer_plan(uint64_t seed, int scale, const Target& limits) {
  constexpr std::array<std::string_view, 7> kExpressions{
      kLayouts[1].expression,
      kLayouts[0].expression,
      kLayouts[1].expression,
      "g[tokens,in] @ W[in,out] + s * (g @ B[in,rank] @ A[rank,out])",
      "x[tokens,in] @ W[out,in].T + s * (x @ A[rank,in].T @ B[out,rank].T) - 0.3 * (x @ "
      "C[rank,in].T @ D[out,rank].T) + b[out]",
      "(x[tokens,in] @ A[rank,in].T @ B[out,rank].T).T @ g[tokens,out] * s",
      "(W[in,out].T @ x[tokens,in].T + (x @ A[in,rank] @ B[rank,out]).T).T + b[out]"};
  std::mt19937_64 random(seed);
  const auto pick = [&](const auto& all) { return all.at(random() % all.size()); };
  const auto large = [&](int size) { return size + (scale - 1) * (size / 64 * 64); };
  const Problem::Sizes sizes{{"out", large(pick(std::array{1, 72, 128, 128, 131}))},
                             {"in", large(pick(std::array{3, 67, 128, 520, 520}))},
                             {"rank", pick(std::array{1, 4, 16, 16, 24, 72})}};
  Workload workload = layer(kExpressions.at(seed % kExpressions.size()),
                            pick(std::array{"bfloat16", "bfloat16", "float16", "float32"}), sizes);
  const int tokens = large(pick(std::array{1, 13, 70, 128}));
  workload.tokens = {random() % 2 == 0 ? tokens : 1, tokens};
  if (workload.problem->dtype().type == Type::kF32) workload.mode = kModes.front();

  return random_walk(workload, seed, limits);
}

PlanTrace random_walk(const Workload& workload, uint64_t seed, const Target& limits) {
  mcts::Dice dice(seed);
  const auto by_prior = [&](const mcts::Decision& decision, const mcts::Options& options) {
    return dice.pick(options, [&](size_t each) {
      const mcts::Decision::Option& option = decision.options[each];
      return option.prior * (option.action && option.action->transformation->lowers ? 4 : 1);
    });
  };
  const mcts::Walk root({&limits, workload});
  for (;;) {
    if (const std::optional<mcts::Walk> walk = root.finished(by_prior)) return walk->plan();
  }
}

Inputs inputs_for(const Workload& workload) {
  if (!workload.tokens) return small_inputs();
  std::mt19937 random(1);
  const Bindings& fixed = workload.problem->fixed();
  Inputs inputs;
  for (const Expression::Input& input : workload.problem->expression().inputs) {
    std::vector<int64_t> shape(2 - input.shape.size(), 1);
    for (const std::string& size : input.shape)
      shape.push_back(fixed.contains(size) ? fixed.at(size) : workload.tokens->max);
    Matrix& matrix = inputs[input.symbol] = Matrix(shape[0], shape[1]);
    const auto fan_in =
        static_cast<float>(input.fan_in ? shape.at(static_cast<size_t>(*input.fan_in)) : 1);
    std::normal_distribution<float> gaussian(0, 1 / std::sqrt(fan_in));
    for (float& value : matrix.values) value = input.shape.empty() ? 1.3F : gaussian(random);
  }
  return inputs;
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
