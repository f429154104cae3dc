#pragma once

#include <map>
#include <string>

#include "ir/global_memory.hpp"

namespace lora::ir {

using Inputs = std::map<std::string, Matrix>;

/// Runs a verified program, lowered or not, on the CPU with each instruction's rounding. An
/// operation that is not a kernel sums as one chain of FMAs. Meant for sizes up to a few hundred.
///
/// Refuses a program that accesses memory out of bounds, reads what was not written or not yet
/// waited for, or lacks a barrier.
Matrix interpret(const Program& program, const Inputs& inputs);

void interpret(const Kernel& kernel, GlobalMemory& memory);

}  // namespace lora::ir
