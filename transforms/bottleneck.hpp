#pragma once

#include <array>
#include <string_view>

namespace lora::transforms {

/// What a profile shows to be holding a kernel back.
enum class Bottleneck {
  kTensorPipe,
  kFmaPipe,
  kMemory,
  kSharedMemory,
  kBankConflicts,
  kOccupancy,
  kFewBlocks
};

constexpr std::string_view name(Bottleneck bottleneck) {
  constexpr std::array kNames{"the tensor pipe", "the FMA pipe", "memory",        "shared memory",
                              "bank conflicts",  "occupancy",    "too few blocks"};
  return kNames.at(static_cast<size_t>(bottleneck));
}

}  // namespace lora::transforms
