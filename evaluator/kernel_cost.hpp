#pragma once

#include <array>

#include "ir/program.hpp"

namespace lora::evaluator {

struct KernelCost {
  double seconds = 0;   ///< On the multiprocessors, if memory kept up.
  double l2_bytes = 0;  ///< That all blocks move to and from global memory.
  double waves = 1;     ///< How many times the card is filled with blocks.
  double filled = 1;    ///< The share of the multiprocessors that get any.
  std::array<double, 4>
      parts{};  ///< The seconds of math, issue, shared memory and latency, each alone.
};

/// Counts a kernel's work on each pipe, and spreads its blocks over the card. The
/// compiler may have reported more spills than the count of registers foresees.
KernelCost kernel_cost(const ir::Program& program, const ir::Kernel& kernel,
                       const ir::Target& target, const ir::Bindings& sizes, int spilled_bytes = 0);

}  // namespace lora::evaluator
