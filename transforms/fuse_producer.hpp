#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Computes a tile where a kernel would load it, so that the tensor is never stored.
///
///   Q = A @ T
///   kernel: ... load q <- Q[tile] ...
/// becomes
///   kernel: ... q = 0; for k: q += A[tile's rows, k] @ T[k, tile's columns] ...
///
/// This folds a low-rank term into a product's epilogue, or W + A B into the pass that splits it.
/// Leaves every result bit unchanged.
struct FuseProducer {
  std::string kernel;
  std::string tensor;

  static const About about;
  auto fields() { return std::tie(kernel, tensor); }
  static std::vector<FuseProducer> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
