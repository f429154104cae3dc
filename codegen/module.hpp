#pragma once

#include <string>
#include <vector>

#include "ir/program.hpp"

namespace lora::codegen {

/// All that goes into one generated file.
struct Module {
  struct Plan {
    std::string name;  ///< An identifier.
    bool tf32 = false;
    ir::Program program;                 ///< Lowered.
    std::vector<std::string> history{};  ///< For the file's header comment.
  };

  ir::Program reference;
  std::string_view target;
  int min_size = 0, max_size = 0;
  std::vector<Plan> plans{};  ///< In the order in which a call tries them.
};

/// The kernels and their host code. It needs no PyTorch header, so it compiles in a second or two.
/// It hands over its `runtime::Operator` through the C function `lora_describe`.
std::string emit_core(const Module& module);

/// The same text, with the guard and the PyTorch binding: a whole `optimized_lora.cu`.
std::string emit_extension(const Module& module);

}  // namespace lora::codegen
