#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Rounds a TF32 product's operands beforehand, into aligned copies that are laid out in the
/// library's order. Tensor cores then give the library's bits at any size.
///
///   Y = W @ X in tf32
/// becomes
///   W_head = split(W);  X_head = split(X), by columns
///   Y = W_head @ X_head in tf32 in the order of W
struct RoundOperands {
  std::string op;

  static const About about;
  auto fields() { return std::tie(op); }
  static std::vector<RoundOperands> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
