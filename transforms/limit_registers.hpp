#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Has the compiler leave enough registers for `blocks` blocks on each multiprocessor, so that one
/// block's arithmetic hides another's barriers.
///
///   kernel tile(64, 128)
/// becomes
///   kernel tile(64, 128) resident(3)
///
/// Leaves every result bit unchanged.
struct LimitRegisters {
  std::string kernel;
  int blocks = 1;

  static const About about;
  auto fields() { return std::tie(kernel, blocks); }
  static std::vector<LimitRegisters> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
