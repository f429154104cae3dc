#pragma once

#include "ir/program.hpp"
#include "ir/target.hpp"

namespace lora::ir {

/// Refuses a program that is malformed or does not fit `target`, and says why.
/// What depends on the order of events, such as a missing barrier, is left to the interpreter.
/// Kernels that `verified` has too are not checked again.
void verify(const Program& program, const Target& target, const Program* verified = nullptr);

/// The same for one kernel, whose tensors `program` declares.
void verify(const Kernel& kernel, const Program& program, const Target& target);

}  // namespace lora::ir
