#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Sets how many warps a repair has, and how many selected outputs a thread takes in one pass.
///
///   kernel tile(256, 256) warps(8, 1) slots(8)
/// becomes, for 12 and 4,
///   kernel tile(256, 256) warps(12, 1) slots(4)
///
/// Leaves every result bit unchanged.
struct TileSelection {
  std::string kernel;
  int warps = 1;
  int slots = 1;

  static const About about;
  auto fields() { return std::tie(kernel, warps, slots); }
  static std::vector<TileSelection> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
