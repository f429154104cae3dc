#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Lays a warp's lanes over its tile: `lanes` side by side, each with `run` adjacent columns.
///
///   kernel lanes(1, 32) runs(1, 1)
/// becomes, for 8 lanes and runs of 4,
///   kernel lanes(4, 8) runs(1, 4)
///
/// Runs are what `vectorize` turns into wide accesses. Leaves every result bit unchanged.
struct TileThreads {
  std::string kernel;
  int lanes = 1;
  int run = 1;

  static const About about;
  auto fields() { return std::tie(kernel, lanes, run); }
  static std::vector<TileThreads> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
