#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// As narrow_operands, for a sum that has a short product. At some shapes the library takes that
/// one in f32, so its operands also get tails, which are zero at the other shapes.
///
///   Y = W @ X + A @ T in tf32
/// becomes
///   Y = W_head @ X_head + (A_head + A_tail) @ (T_head + T_tail) in f16, as four products
///
/// They take the room that padding would.
struct NarrowWithTails {
  std::string op;

  static const About about;
  auto fields() { return std::tie(op); }
  static std::vector<NarrowWithTails> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
