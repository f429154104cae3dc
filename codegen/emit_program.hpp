#pragma once

#include "codegen/cuda_writer.hpp"
#include "ir/program.hpp"

namespace lora::codegen {

/// As generated code spells it.
std::string runtime_type(ir::Type type);

/// Prints the host function `run`, which issues the program's operations. One that is not a kernel
/// becomes a library call.
void emit_run(CudaWriter& out, const ir::Program& program, const ir::Program& reference);

}  // namespace lora::codegen
