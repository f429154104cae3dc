#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Has the compiler repeat a loop's body, so that it can schedule across iterations.
///
///   for k in 0..n
/// becomes
///   for k in 0..n unroll(4)
///
/// Leaves every result bit unchanged.
struct Unroll {
  std::string kernel;
  std::string loop;
  int factor = 1;

  static const About about;
  auto fields() { return std::tie(kernel, loop, factor); }
  static std::vector<Unroll> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
