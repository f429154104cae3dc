#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Lets a repair read its scattered operands with no bank conflicts.
///
///   y += w @ x by fma
/// becomes
///   y += w @ x by fma_rotated
///
/// Each lane starts reading its two lines at another 16 bytes, then adds the terms in their proper
/// order from its registers. Leaves every result bit unchanged.
struct RotateLanes {
  std::string kernel;
  std::string loop;

  static const About about;
  auto fields() { return std::tie(kernel, loop); }
  static std::vector<RotateLanes> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
