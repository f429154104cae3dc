#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Makes a sum of products one longer product. The splits write their pieces side by side, so
/// nothing is copied afterwards.
///
///   Y = P @ Q + R @ S
/// becomes
///   Y = [P | R] @ [Q ; S]
///
/// Keeps the order of summation.
struct ConcatenateTerms {
  std::string op;

  static const About about;
  auto fields() { return std::tie(op); }
  static std::vector<ConcatenateTerms> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
