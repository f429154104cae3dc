#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Takes a TF32 product in f16, which keeps the same eleven bits and runs at twice the rate.
///
///   Y = W @ X in tf32
/// becomes
///   W_head = split(W);  X_head = split(X)
///   Y = W_head @ X_head in f16
///
/// The range is smaller and the sums are grouped differently, so it guards the program.
struct NarrowOperands {
  std::string op;

  static const About about;
  auto fields() { return std::tie(op); }
  static std::vector<NarrowOperands> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
