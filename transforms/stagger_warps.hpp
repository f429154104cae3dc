#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Has groups of four warps take turns on the tensor cores, so that one adds up while the next
/// multiplies. Left alone they fall into step.
///
///   ring of 3
/// becomes
///   ring of 3, consumed in turns
///
/// Leaves every result bit unchanged.
struct StaggerWarps {
  std::string kernel;

  static const About about;
  auto fields() { return std::tie(kernel); }
  static std::vector<StaggerWarps> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
