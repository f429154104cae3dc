#include "evaluator/profile.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace lora::evaluator {

using transforms::Bottleneck;

double KernelProfile::busiest() const { return std::max({tensor, fma, memory, shared}); }

Bottleneck KernelProfile::bottleneck() const {
  // Below this share of every unit's peak, a kernel is waiting rather than working.
  constexpr double kSaturated = 0.6;
  // The share of a kernel's time whose loss is worth naming.
  constexpr double kNotable = 0.2;
  if (shared * conflicts > kNotable) return Bottleneck::kBankConflicts;
  if (active < 1 - kNotable) return Bottleneck::kFewBlocks;
  if (busiest() < kSaturated) return Bottleneck::kOccupancy;
  return busiest() == tensor   ? Bottleneck::kTensorPipe
         : busiest() == fma    ? Bottleneck::kFmaPipe
         : busiest() == memory ? Bottleneck::kMemory
                               : Bottleneck::kSharedMemory;
}

std::string KernelProfile::text() const {
  return fmt::format(
      "{} takes {:.0f} us, bound by {} (tensor {:.0f}%, FMA {:.0f}%, memory {:.0f}%, shared "
      "{:.0f}% "
      "with {:.0f}% conflicts, occupancy {:.0f}%, active {:.0f}%, {:.0f} registers)",
      op, microseconds, name(bottleneck()), 100 * tensor, 100 * fma, 100 * memory, 100 * shared,
      100 * conflicts, 100 * occupancy, 100 * active, registers);
}

}  // namespace lora::evaluator
