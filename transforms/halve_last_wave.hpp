#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Where the last wave of tiles would leave half the card idle, gives them to a second kernel whose
/// tiles are half as wide.
///
///   kernel Y tile(128, 256): for block in 0..T across persistent blocks
/// becomes
///   kernel Y tile(128, 256): for block in 0..T - last
///   kernel Y_last tile(128, 128): for half in 0..last * 2: let block = T - last + half / 2
///
/// Leaves every result bit unchanged.
struct HalveLastWave {
  std::string kernel;

  static const About about;
  auto fields() { return std::tie(kernel); }
  static std::vector<HalveLastWave> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
