#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Has a second sum take its turn in the ring of a kernel's long one. Its operands are then fetched
/// ahead too, and need no shared memory of their own.
///
///   for k: y += T[k] @ B[k]
///   for k2: produce: copy.bulk x[slot] <- X[k2]; copy.bulk w[slot] <- W[k2]
///           consume: y += x[slot] @ w[slot] by wgmma
/// becomes, for the first loop,
///   for k: produce: copy.bulk x[slot] <- T[k]; copy.bulk w[slot] <- B[k]
///          consume: y += x[slot] @ w[slot] by wgmma
///
/// Steps past the end multiply zeros.
struct ShareRing {
  std::string kernel;
  std::string loop;

  static const About about;
  auto fields() { return std::tie(kernel, loop); }
  static std::vector<ShareRing> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
