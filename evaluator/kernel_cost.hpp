#pragma once

#include "ir/program.hpp"

namespace lora::evaluator {

struct KernelCost {
  double seconds = 0;   ///< On the multiprocessors, if memory kept up.
  double l2_bytes = 0;  ///< That all blocks move to and from global memory.
  double waves = 1;     ///< How many times the card is filled with blocks.
};

/// Counts a kernel's work on each pipe, and spreads its blocks over the card.
KernelCost kernel_cost(const ir::Program& program, const ir::Kernel& kernel,
                       const ir::Target& target, const ir::Bindings& sizes);

}  // namespace lora::evaluator
