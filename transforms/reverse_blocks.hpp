#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Starts at the last rows, which the operation before may have left in L2.
///
///   for block_row in 0..R across blocks.y: ...
/// becomes
///   for from_bottom in 0..R across blocks.y: let block_row = R - 1 - from_bottom; ...
///
/// Leaves every result bit unchanged.
struct ReverseBlocks {
  std::string kernel;

  static const About about;
  auto fields() { return std::tie(kernel); }
  static std::vector<ReverseBlocks> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
