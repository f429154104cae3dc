#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Overlaps a loop's copies into shared memory with its arithmetic.
///
///   for k: copy s <- g[k]; barrier; use s; barrier
/// becomes, for two stages,
///   copy.async s[0] <- g[0]; commit
///   for k: wait 0; barrier; copy.async s[(k + 1) % 2] <- g[k + 1]; commit; use s[k % 2]
///
/// The one barrier both publishes stage k and frees the stage of k - 1, which is refilled next.
/// Leaves every result bit unchanged.
struct DoubleBuffer {
  std::string kernel;
  std::string loop;
  int stages = 1;

  static const About about;
  auto fields() { return std::tie(kernel, loop, stages); }
  static std::vector<DoubleBuffer> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
