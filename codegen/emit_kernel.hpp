#pragma once

#include <string>

#include "codegen/cuda_writer.hpp"
#include "ir/program.hpp"

namespace lora::codegen {

/// Prints the `__global__` function of `op`, which is a kernel.
void emit_kernel(CudaWriter& out, const ir::Program& program, const ir::Op& op);

/// Prints the host statements that launch it. Its tensors and the sizes are in scope by name.
void emit_launch(CudaWriter& out, const ir::Program& program, const ir::Op& op);

}  // namespace lora::codegen
