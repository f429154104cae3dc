#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Starts on an iteration's arithmetic before issuing its copies, so that the tensor cores have
/// work while the addresses are computed.
///
///   wait; barrier; fetch ahead; y += w[.., 0 +: 64] @ x
/// becomes, for a depth of 16,
///   wait; barrier; y += w[.., 0 +: 16] @ x; fetch ahead; y += w[.., 16 +: 48] @ x
///
/// Leaves every result bit unchanged.
struct Interleave {
  std::string kernel;
  std::string loop;
  int depth = 1;

  static const About about;
  auto fields() { return std::tie(kernel, loop, depth); }
  static std::vector<Interleave> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
