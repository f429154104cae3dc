#pragma once

#include "ir/program.hpp"

namespace lora::evaluator {

/// What one block of a kernel does. All but the bytes are in cycles of a multiprocessor.
struct Work {
  double blocks = 1;
  double math = 0, issue = 0, shared = 0;  ///< Pipes that run side by side.
  double latency = 0;                      ///< Waiting, which other resident blocks can fill.
  double fetching =
      0;  ///< The least time for its pipelined copies, of which only so many are in flight.
  double bytes = 0;
  std::map<const ir::Mma*, double> operand_registers;  ///< Of a thread, if it loads them itself.
};

Work count_work(const ir::Program& program, const ir::Kernel& kernel, const ir::Target& target,
                const ir::Bindings& sizes);

}  // namespace lora::evaluator
