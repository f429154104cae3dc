#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Takes `depth` steps of a sum in each iteration.
///
///   for k in 0..K: y += W[.., k +: 1] @ X[k +: 1, ..]
/// becomes
///   for k in 0..ceil(K / 32): y += W[.., k * 32 +: 32] @ X[k * 32 +: 32, ..]
///
/// Steps past the end multiply zeros. Leaves every result bit unchanged.
struct TileReduction {
  std::string kernel;
  std::string loop;
  int depth = 1;

  static const About about;
  auto fields() { return std::tie(kernel, loop, depth); }
  static std::vector<TileReduction> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
