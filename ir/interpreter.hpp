#pragma once

#include <map>
#include <string>

#include "ir/global_memory.hpp"

namespace lora::ir {

/// Runs a verified program, lowered or not, on the CPU with each instruction's rounding. An
/// operation that is not a kernel sums as chains of FMAs, which for an input are those in `orders`.
/// Meant for sizes up to a few hundred.
///
/// Refuses a program that accesses memory out of bounds, reads what was not written or not yet
/// waited for, lacks a barrier, or fails its audit.
Matrix interpret(const Program& program, const Inputs& inputs, const Orders& orders = {});

void interpret(const Kernel& kernel, GlobalMemory& memory);

}  // namespace lora::ir
