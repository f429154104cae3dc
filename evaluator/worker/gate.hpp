// What counts as a right result, and how long a call takes.
#pragma once

#include <functional>
#include <string>

#include "evaluator/worker/families.hpp"

namespace lora::worker {

inline constexpr double kGateTolerance = 1e-4;

using Forward = std::function<at::Tensor(const Inputs&)>;

at::Tensor eager(const Inputs& inputs);

/// What is wrong with one call, or nothing. If `precise`, also bounds its error against float64.
std::string find_fault(const Forward& forward, const Inputs& inputs, bool precise);

/// One call on an idle GPU, between two events.
double milliseconds(const Forward& forward, const Inputs& inputs);

}  // namespace lora::worker
