#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Passes results through shared memory, a few rows for each warp. In the tensor cores' layout one
/// store touches eight rows, and fills no line of memory.
///
///   store Y[tile] <- y
/// becomes
///   store.staged Y[tile] <- y
///
/// Leaves every result bit unchanged.
struct StageStores {
  std::string kernel;

  static const About about;
  auto fields() { return std::tie(kernel); }
  static std::vector<StageStores> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
