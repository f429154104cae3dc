#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Scales each operand by a power of two before it is split, so that f16 serves inputs of any
/// range.
///
///   W_head = split(W);  X_head = split(X);  Y = W_head @ X_head
/// becomes
///   W_head = split(W * scale);  X_head = split(X * scale)
///   Y = W_head @ X_head / scale(W) / scale(X)
///
/// A scale comes from the guard's glance at the input, on every call.
struct ScaleOperands {
  std::string op;

  static const About about;
  auto fields() { return std::tie(op); }
  static std::vector<ScaleOperands> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
