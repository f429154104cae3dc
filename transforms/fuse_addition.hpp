#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Adds a short product to the main sum a few columns at a time, so that it needs no tile of its
/// own.
///
///   t = 0; for k in 0..1: t += a @ b
///   y = y + t
/// becomes
///   for k in 0..1: y += a @ b apart
///
/// Leaves every result bit unchanged.
struct FuseAddition {
  std::string kernel;
  std::string loop;

  static const About about;
  auto fields() { return std::tie(kernel, loop); }
  static std::vector<FuseAddition> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
