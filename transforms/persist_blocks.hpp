#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Keeps one block on each multiprocessor for tile after tile. Its producer then fills the ring for
/// the next tile while the last is stored.
///
///   for block across blocks.x: ...
/// becomes
///   for block across persistent blocks: ...; barrier
///
/// Leaves every result bit unchanged.
struct PersistBlocks {
  std::string kernel;

  static const About about;
  auto fields() { return std::tie(kernel); }
  static std::vector<PersistBlocks> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
