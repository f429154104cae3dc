// How an input is brought into the range of a narrow type.
#pragma once

#include <cmath>

namespace lora {

/// The rms that a scaled input is given. It leaves f16 twelve octaves of room above and eighteen
/// below, and i8 a range of 8.5 times the rms.
inline constexpr float kScaledRms = 15;

/// Each i8 slice counts this many to one unit of the slice before.
inline constexpr float kSliceBase = 254;

/// The factor for an input of roughly this rms. An exact one is a power of two.
inline float scale_for(float rms, bool exact) {
  const float factor = kScaledRms / rms;
  if (!std::isnormal(factor)) return 1;
  return exact ? std::exp2(std::round(std::log2(factor))) : factor;
}

}  // namespace lora
