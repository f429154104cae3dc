// What counts as a right result, and how long a call takes.
#pragma once

#include <functional>
#include <string>

#include "codegen/runtime/arguments.hpp"

namespace lora::worker {

using runtime::Arguments;

inline constexpr double kGateTolerance = 1e-4;

using Forward = std::function<at::Tensor(const Arguments&)>;
using Draw = std::function<Arguments()>;

/// The operator of a description, step by step in PyTorch. It takes tensors of any type.
Forward eager_of(const std::string& description);

/// What is wrong with `forward` on inputs from `draw`, or nothing. If `precise`, the error of a
/// float32 result is also bounded against float64; that of a 16-bit one always is.
std::string find_fault(const Forward& forward, const Forward& eager, const Draw& draw,
                       bool precise);

/// One call on an idle GPU, between two events.
double milliseconds(const Forward& forward, const Arguments& inputs);

}  // namespace lora::worker
