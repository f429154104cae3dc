#pragma once

#include <string>
#include <vector>

#include "ir/expression.hpp"
#include "ir/program.hpp"

namespace lora::codegen {

/// All that goes into one generated file.
struct Module {
  struct Plan {
    std::string name;  ///< An identifier.
    bool tf32 = false;
    ir::Range sizes;
    ir::Program program;                 ///< Lowered.
    std::vector<std::string> history{};  ///< For the file's header comment.
  };

  ir::Expression expression;
  ir::Bindings fixed;         ///< The expression's sizes that do not vary.
  ir::Program reference;      ///< Guardable if any plan may be.
  std::string purpose;        ///< For people: the target and the sizes.
  std::string description;    ///< For programs: one line.
  std::vector<Plan> plans{};  ///< In the order in which a call tries them.
};

/// The kernels and their host code. It needs no PyTorch header, so it compiles in a second or two.
/// It hands over its `runtime::Operator` through the C function `lora_describe`, which returns the
/// description.
std::string emit_core(const Module& module);

/// The same text, with the guard and the PyTorch binding: a whole `optimized_lora.cu`.
std::string emit_extension(const Module& module);

}  // namespace lora::codegen
