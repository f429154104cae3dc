#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Makes the producer a group of four warps, which hand most of their registers to the consumers.
///
///   ring of 3
/// becomes
///   ring of 3, whose producer lends its registers
///
/// Eight consumer warps then have 232 registers a thread, not 168. Leaves every result bit
/// unchanged.
struct LendRegisters {
  std::string kernel;

  static const About about;
  auto fields() { return std::tie(kernel); }
  static std::vector<LendRegisters> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
