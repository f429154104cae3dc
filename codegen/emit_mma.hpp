#pragma once

#include "codegen/kernel_scope.hpp"

namespace lora::codegen {

void emit_tile(const KernelScope& scope, const ir::Mma& mma);

}  // namespace lora::codegen
