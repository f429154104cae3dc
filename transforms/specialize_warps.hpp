#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Hands a loop's copies to one more warp, which has the tensor memory accelerator fill a ring.
///
///   for k: copy s <- g[k]; barrier; use s; barrier
/// becomes
///   for k: produce: copy.bulk s[slot] <- g[k]
///          consume: use s[slot]
///
/// The tiles are swizzled, except in a repair. Leaves every result bit unchanged.
struct SpecializeWarps {
  std::string kernel;
  std::string loop;
  int stages = 1;

  static const About about;
  auto fields() { return std::tie(kernel, loop, stages); }
  static std::vector<SpecializeWarps> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
