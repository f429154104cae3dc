#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Makes an operation a kernel in which each block computes one tile of the result.
///
///   Y = W @ X
/// becomes
///   for block_row, block_col across blocks
///     y = 0
///     for k: y += W[tile's rows, k] @ X[k, tile's columns] by fma
///     store Y[tile] <- y
///
/// Eight warps share the tile's rows. Keeps the order of summation of a single product.
struct TileBlocks {
  std::string op;
  int rows = 1;
  int cols = 1;

  static const About about;
  auto fields() { return std::tie(op, rows, cols); }
  static std::vector<TileBlocks> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
