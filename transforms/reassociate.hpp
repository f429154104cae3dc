#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Regroups products and sums.
///
///   into=left         A (B X)      becomes  (A B) X
///   into=right        (A B) X      becomes  A (B X)
///   into=factored     W X + V X    becomes  (W + V) X
///   into=distributed  (W + V) X    becomes  W X + V X
///
/// Changes the rounding, so it guards the program. In TF32 mode it would round other values to
/// eleven bits than the reference does, which no guard can make up for.
struct Reassociate {
  std::string op;
  std::string into;

  static const About about;
  auto fields() { return std::tie(op, into); }
  static std::vector<Reassociate> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
