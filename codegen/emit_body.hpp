#pragma once

#include "codegen/kernel_scope.hpp"

namespace lora::codegen {

/// Prints what is inside a kernel's braces: its declarations, and each role's statements.
void emit_body(const KernelScope& scope);

}  // namespace lora::codegen
