#pragma once

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Runs an operation through PyTorch and cuBLAS.
///
///   Y = A @ T plus P
/// becomes
///   library Y = A @ T plus P, with P stored where Y will be
///
/// The library adds in place, so an addend that nothing else needs is made there to begin with.
struct CallLibrary {
  std::string op;

  static const About about;
  auto fields() { return std::tie(op); }
  static std::vector<CallLibrary> candidates(const ir::Program& program);
  void apply(ir::Program& program) const;
};

}  // namespace lora::transforms
