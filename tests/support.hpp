#pragma once

#include <gmock/gmock.h>

#include <random>
#include <string>
#include <vector>

#include "evaluator/files.hpp"
#include "ir/interpreter.hpp"
#include "transforms/trace.hpp"

namespace lora::testing {

using ::testing::HasSubstr;
using Lines = std::vector<std::string>;

const ir::Target& target(std::string_view name = "sm_86");
const transforms::Mode& mode(std::string_view name);

transforms::PlanTrace plan_of(const Lines& actions, std::string_view mode_name = "fp32");
transforms::PlanTrace plan_of(const Lines& actions, const transforms::Workload& workload);
ir::Program program_of(const transforms::PlanTrace& plan,
                       const ir::Target& limits = target("sm_90a"));
ir::Program after(const Lines& actions, std::string_view mode_name = "fp32");

/// A trace for sm_86 whose plans between them use most of the code generator. In order: FP32
/// guarded, speculative and exact; TF32 guarded, exact by itself, and by the library.
transforms::Trace sample_trace();

/// Legal actions in any order, then plain lowerings of what they leave.
transforms::PlanTrace random_plan(uint64_t seed, const ir::Target& limits = target("sm_90a"));

/// The same, but starting with a main product that is on its way to wgmma.
transforms::PlanTrace random_hopper_plan(uint64_t seed);

/// The same, but starting with a speculative product, an exact one in TF32, integer slices or
/// integer cross terms, in turn. Each is on its way to tensor cores.
transforms::PlanTrace random_special_plan(uint64_t seed,
                                          const ir::Target& limits = target("sm_90a"));

/// The last workload of an operator, for counts of tokens up to `most`.
transforms::Workload layer(std::string_view expression, std::string_view dtype,
                           const transforms::Problem::Sizes& sizes, int most = 150);

/// A schedule that a search might propose. It takes the decisions in their order, and so goes deep.
transforms::PlanTrace random_walk(const transforms::Workload& workload, uint64_t seed,
                                  const ir::Target& limits = target("sm_90a"));

/// A random plan for one of several expressions, in any type, at sizes that tiles may or may not
/// divide. `scale` makes the large sizes about that many times larger.
transforms::PlanTrace random_layer_plan(uint64_t seed, int scale = 1,
                                        const ir::Target& limits = target("sm_90a"));

/// With no plans.
transforms::Trace trace_for(const transforms::Workload& workload,
                            const ir::Target& limits = target("sm_90a"));

/// Fan-in-scaled Gaussian inputs, of sizes that no tile divides.
const ir::Inputs& small_inputs();
ir::Inputs inputs_for(const transforms::Workload& workload);

double largest_difference(const ir::Matrix& a, const ir::Matrix& b);

/// The cause that `attempt` is refused with.
template <class Attempt>
std::string refusal_of(Attempt attempt) {
  try {
    attempt();
  } catch (const Refusal& refusal) {
    return refusal.what();
  }
  return "(not refused)";
}

}  // namespace lora::testing
