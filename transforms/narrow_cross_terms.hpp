#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Replaces an f32 product by one in f16 and two in i8, which together cost as much as two in f16.
///
///   Y = W @ X in f32
/// becomes
///   W_head, W_coarse, W_rest = split(W * scale);  the same of X
///   Y_cross = W_rest @ X_coarse + W_coarse @ X_rest in i8 / scale(W) / scale(X)
///   Y = W_head @ X_head in f16 / scale(W) / scale(X) plus Y_cross
///
/// Its relative error is near 7e-6 and its range is narrow, so it guards the program.
struct NarrowCrossTerms {
  std::string op;

  static const About about;
  auto fields() { return std::tie(op); }
  static std::vector<NarrowCrossTerms> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
