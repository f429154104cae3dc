#pragma once

#include <string>

#include "ir/kernel.hpp"

namespace lora::codegen {

/// The device function, named after the instruction, that issues it once in `kernel`.
std::string instruction_function(const ir::Instruction& instruction, const ir::Kernel& kernel);

}  // namespace lora::codegen
