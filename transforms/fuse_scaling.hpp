#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Lets a product scale its sum before it stores it.
///
///   U = T @ B;  V = U * S
/// becomes
///   V = T @ B * S
///
/// Leaves every result bit unchanged in f32. With 16-bit tensors it saves a rounding.
struct FuseScaling {
  std::string op;

  static const About about;
  auto fields() { return std::tie(op); }
  static std::vector<FuseScaling> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
