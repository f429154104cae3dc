#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Copies the operands whose rows need not start on 16 bytes into padded ones, which can be read in
/// wide accesses and by the tensor memory accelerator.
///
///   Y = X @ Wt, with rows of 4093
/// becomes
///   X_padded = split(X);  W_padded = split(W), with rows of 4096
///   Y = X_aligned @ Wt_aligned, which are windows of those
///
/// `products` is `long` for the long sums alone, or `all`. Leaves every result bit unchanged.
struct AlignOperands {
  std::string op;
  std::string products;

  static const About about;
  auto fields() { return std::tie(op, products); }
  static std::vector<AlignOperands> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
