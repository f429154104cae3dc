#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Gathers what the guard needs of an input where a kernel loads it anyway.
///
///   load w <- W[tile]
/// becomes
///   load w <- W[tile]; survey the rows of w
///
/// The guard then reads a digest instead of the input. Leaves every result bit unchanged.
struct FuseSurvey {
  std::string kernel;
  std::string input;

  static const About about;
  auto fields() { return std::tie(kernel, input); }
  static std::vector<FuseSurvey> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
