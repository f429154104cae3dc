#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Widens each access of a kernel to `bytes`, or to as much of it as one thread handles.
///
///   load w <- W[tile]
/// becomes
///   load w <- W[tile] vector(4)
///
/// A tensor whose width does not allow it, which is known only at run time, is still accessed an
/// element at a time. Leaves every result bit unchanged.
struct Vectorize {
  std::string kernel;
  int bytes = 1;

  static const About about;
  auto fields() { return std::tie(kernel, bytes); }
  static std::vector<Vectorize> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
