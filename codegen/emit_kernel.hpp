#pragma once

#include <string>

#include "codegen/cuda_writer.hpp"
#include "ir/program.hpp"

namespace lora::codegen {

std::string function_name(const ir::Op& op);

/// Prints the `__global__` function of `op`, which is a kernel.
void emit_kernel(CudaWriter& out, const ir::Program& program, const ir::Op& op);

/// Print the host statements that get ready to launch it, and those that do. Its tensors, the
/// sizes, the orders and the scales are in scope by name.
void emit_preparation(CudaWriter& out, const ir::Op& op);
void emit_launch(CudaWriter& out, const ir::Program& program, const ir::Op& op);

}  // namespace lora::codegen
