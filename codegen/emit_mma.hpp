#pragma once

#include "codegen/kernel_scope.hpp"

namespace lora::codegen {

void emit_mma(const KernelScope& scope, const ir::Mma& mma);

}  // namespace lora::codegen
