#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Lets a product add the other operand of a sum just before it stores its result.
///
///   Q = A @ T;  Y = P + Q
/// becomes
///   Y = A @ T plus P
///
/// Leaves every result bit unchanged in f32. With 16-bit tensors it saves a rounding.
struct FuseEpilogue {
  std::string op;
  std::string product;

  static const About about;
  auto fields() { return std::tie(op, product); }
  static std::vector<FuseEpilogue> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
