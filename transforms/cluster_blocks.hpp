#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Pairs blocks that lie one above the other. Each fetches half of the tiles that they share, and
/// the tensor memory accelerator delivers it to both.
///
///   for block_row: for block_col: copy.bulk x <- X[k, block_col]
/// becomes
///   for cluster_row: for block_col: for rank across the cluster:
///     let block_row = cluster_row * 2 + rank; copy.bulk.multicast x <- X[k, block_col]
///
/// Leaves every result bit unchanged.
struct ClusterBlocks {
  std::string kernel;

  static const About about;
  auto fields() { return std::tie(kernel); }
  static std::vector<ClusterBlocks> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
