#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Permutes the 16-byte chunks in each row of the shared tiles by the row's index, so that a
/// column of chunks falls in different banks.
///
///   shared w: f16[128, 64]
/// becomes
///   shared w: f16[128, 64] swizzled
///
/// Takes no extra room. Leaves every result bit unchanged.
struct Swizzle {
  std::string kernel;

  static const About about;
  auto fields() { return std::tie(kernel); }
  static std::vector<Swizzle> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
