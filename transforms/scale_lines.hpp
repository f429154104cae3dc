#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Gives each row of the left input and each column of the right a scale of its own.
///
///   W_head, ... = split(W * scale);  Y = ... / scale(W) / scale(X)
/// becomes
///   W_head, ... = split(W * line_scales);  Y = ... / line_scales(W) / line_scales(X)
///
/// No value can then saturate, and the integers are finer. But the splits must wait for the survey,
/// which finds each line's peak.
struct ScaleLines {
  std::string op;

  static const About about;
  auto fields() { return std::tie(op); }
  static std::vector<ScaleLines> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
