#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Moves a product to the tensor cores, with an instruction from `ir::kInstructions`.
///
///   y += w @ x by fma in f16
/// becomes
///   y += w @ x by mma_f16 in f16, with y laid out as the instruction's accumulator
///
/// The products are the same, but tensor cores truncate the running sum.
struct UseMma {
  std::string kernel;
  std::string loop;
  std::string instruction;

  static const About about;
  auto fields() { return std::tie(kernel, loop, instruction); }
  static std::vector<UseMma> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
