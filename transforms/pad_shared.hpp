#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Leaves a gap after each row of the shared tiles, so that a column falls in different banks.
///
///   shared w: f16[128, 64]
/// becomes
///   shared w: f16[128, 64] padding(16)
///
/// Leaves every result bit unchanged.
struct PadShared {
  std::string kernel;
  int bytes = 1;

  static const About about;
  auto fields() { return std::tie(kernel, bytes); }
  static std::vector<PadShared> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
