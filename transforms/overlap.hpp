#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Runs an operation, with all that it needs, on a second stream beside the others.
///
///   WX = W @ X;  Bt = transpose(B);  BtX = Bt @ X
/// becomes
///   WX = W @ X;  Bt = transpose(B) stream(1);  BtX = Bt @ X stream(1)
///
/// `launch` is `first` or `last`: whether they are issued before or after the work that they
/// overlap. Leaves every result bit unchanged.
struct Overlap {
  std::string op;
  std::string launch;

  static const About about;
  auto fields() { return std::tie(op, launch); }
  static std::vector<Overlap> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
