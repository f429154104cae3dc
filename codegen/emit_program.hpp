#pragma once

#include "codegen/cuda_writer.hpp"
#include "ir/program.hpp"

namespace lora::codegen {

/// How generated code spells the type's `runtime::Type`.
std::string runtime_type(ir::Type type);

/// Prints the program's kernels, and the host function `run` that issues its operations.
/// An operation that is not a kernel becomes a library call.
void emit_program(CudaWriter& out, const ir::Program& program);

}  // namespace lora::codegen
