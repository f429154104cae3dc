#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Sums two products in one accumulator, so that a low-rank term extends the main reduction.
///
///   P = W @ X;  Q = A @ T;  Y = P + Q
/// becomes
///   Y = W @ X + A @ T
///
/// Changes the order of summation, so it guards a program of f32.
struct FuseReduction {
  std::string op;

  static const About about;
  auto fields() { return std::tie(op); }
  static std::vector<FuseReduction> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
