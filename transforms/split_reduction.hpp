#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Cuts a long sum into stretches that separate blocks take, where the result has too few tiles to
/// fill the card. This is split-K.
///
///   Y = X @ Wt plus C
/// becomes, for 4 parts,
///   Y_parts = X @ Wt parts(4), with a layer of f32 for each
///   Y = total(Y_parts) plus C
///
/// The parts are added in order, so the same inputs give the same bits.
struct SplitReduction {
  std::string op;
  int parts = 1;

  static const About about;
  auto fields() { return std::tie(op, parts); }
  static std::vector<SplitReduction> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
