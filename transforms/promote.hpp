#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Adds up outside the tensor cores, which truncate: they then only ever hold a small partial sum.
///
///   for k: y += w @ x
/// becomes
///   partial = 0
///   for k: partial += w @ x; every 8 of k: y = y + partial; partial = 0
///   y = y + partial
///
/// Costs a second accumulator. Changes the order of summation, so it guards the program.
struct Promote {
  std::string kernel;
  std::string loop;
  int every = 1;

  static const About about;
  auto fields() { return std::tie(kernel, loop, every); }
  static std::vector<Promote> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
