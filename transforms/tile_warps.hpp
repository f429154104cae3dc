#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Gives each warp a `rows` x `cols` part of the block's tile, which sets the number of warps.
///
///   kernel tile(128, 256) warps(8, 1)
/// becomes, for 64 x 64,
///   kernel tile(128, 256) warps(2, 4)
///
/// Leaves every result bit unchanged.
struct TileWarps {
  std::string kernel;
  int rows = 1;
  int cols = 1;

  static const About about;
  auto fields() { return std::tie(kernel, rows, cols); }
  static std::vector<TileWarps> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
