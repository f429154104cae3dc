#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Replaces an f32 product by six of 8-bit integers, which some cards take at four times f16's
/// rate.
///
///   Y = W @ X in f32
/// becomes
///   W_head, W_middle, W_tail = split(W * scale);  the same of X, by columns
///   Y = the six products of greatest weight in i8 / scale(W) / scale(X)
///
/// The sums are exact, but the range is narrow, so it guards the program.
struct SliceIntegers {
  std::string op;

  static const About about;
  auto fields() { return std::tie(op); }
  static std::vector<SliceIntegers> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
