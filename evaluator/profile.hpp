#pragma once

#include <string>
#include <vector>

#include "transforms/bottleneck.hpp"

namespace lora::evaluator {

/// One launch, by the hardware's counters. Shares are from zero to one.
struct KernelProfile {
  std::string op;
  double microseconds = 0;
  double tensor = 0, fma = 0, memory = 0,
         shared = 0;     ///< Of each unit's peak. Memory is DRAM or L2.
  double conflicts = 0;  ///< Of the shared memory's work.
  double occupancy = 0;
  double active = 0;  ///< Of the time, for which an average multiprocessor has a block.
  double registers = 0;

  double busiest() const;
  transforms::Bottleneck bottleneck() const;
  std::string text() const;
};

/// A plan's own kernels, in the order of launch.
using Profile = std::vector<KernelProfile>;

}  // namespace lora::evaluator
