#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Runs blocks down `group` rows of tiles before moving right. Blocks that run together then
/// cover a square of the result, and find each other's operands in L2.
///
///   for block_row across blocks.y: for block_col across blocks.x: ...
/// becomes
///   for block across blocks.x: let block_row = ...; let block_col = ...; ...
///
/// Leaves every result bit unchanged.
struct OrderBlocks {
  std::string kernel;
  int group = 1;

  static const About about;
  auto fields() { return std::tie(kernel, group); }
  static std::vector<OrderBlocks> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
