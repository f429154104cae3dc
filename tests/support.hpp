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

/// Fan-in-scaled Gaussian inputs, of sizes that no tile divides.
const ir::Inputs& small_inputs();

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
