#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Reads each operand's tile once for the whole block, into shared memory.
///
///   for k: y += W[k] @ X[k]
/// becomes
///   for k: copy w <- W[k]; copy x <- X[k]; barrier; y += w @ x; barrier
///
/// Leaves every result bit unchanged.
struct StageShared {
  std::string kernel;
  std::string loop;

  static const About about;
  auto fields() { return std::tie(kernel, loop); }
  static std::vector<StageShared> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
