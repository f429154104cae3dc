#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Replaces an f32 product by three in a type that tensor cores take.
///
///   Y = W @ X in f32
/// becomes
///   W_head, W_tail = split(W);  X_head, X_tail = split(X)
///   Y = W_tail @ X_head + W_head @ X_tail + W_head @ X_head in f16
///

/// Changes the rounding, so it guards the program.
struct SplitPrecision {
  std::string op;
  std::string type;

  static const About about;
  auto fields() { return std::tie(op, type); }
  static std::vector<SplitPrecision> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
