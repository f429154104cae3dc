#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Takes a product on tensor cores, estimates each output's error, and recomputes in the library's
/// own order those that might miss the tolerance.
///
///   Y = W @ X in f32 plus A @ T
/// becomes
///   W_head, W_tail, W_whole = split(W);  X_head, X_tail, X_whole = split(X)
///   Y_guess = three products in f16 plus A @ T, with Y_risk from every 64 terms
///   Y = W_whole @ X_whole in f32 plus A @ T where Y_risk selects, else Y_guess
///
/// Unlike other guarded programs it serves inputs of any size. docs/speculation.md has the reasons.
struct Speculate {
  std::string op;
  int interval = 1;

  static const About about;
  auto fields() { return std::tie(op, interval); }
  static std::vector<Speculate> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
