#pragma once

#include "codegen/kernel_scope.hpp"

namespace lora::codegen {

void emit_mma(const KernelScope& scope, const ir::Mma& mma);

/// The device function, named after the instruction, that issues it once.
void emit_instruction(CudaWriter& out, const ir::Instruction& instruction);

}  // namespace lora::codegen
