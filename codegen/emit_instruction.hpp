#pragma once

#include <string>

#include "ir/kernel.hpp"

namespace lora::codegen {

/// The device function, named after the instruction, that issues it once in `kernel`.
std::string instruction_function(const ir::Instruction& instruction, const ir::Kernel& kernel);

/// Whether that function takes two template arguments: whether each operand is stored across the
/// sum.
bool takes_layouts(const ir::Instruction& instruction);

}  // namespace lora::codegen
