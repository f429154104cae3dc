// How an input is brought into the range of a narrow type.
#pragma once

#include <cmath>

#include "ir/portable/order.hpp"

namespace lora {

enum class Fit {
  kHalves,  ///< A power of two that leaves f16 twelve octaves above the rms, and eighteen below.
  kSlices,  ///< Leaves i8 a range of 8.5 times the rms.
  kCrossTerms,  ///< Leaves i8 a range of 6.6 times the rms, which is just enough for a Gaussian.
  kEachLine,    ///< Each line has a scale of its own, which brings its peak to the top of i8.
};

inline constexpr float kLargestI8 = 127;

/// Each i8 slice counts this many to one unit of the slice before.
inline constexpr float kSliceBase = 254;

/// How many of f16's steps make one of i8's, at the top of i8's range.
inline constexpr float kHalvesPerUnit = 16;

/// The rms that a scaled input is given.
inline float scaled_rms(Fit fit) { return fit >= Fit::kCrossTerms ? kLargestI8 / 6.6F : 15; }

/// The factor for a whole input of roughly this rms.
inline float scale_for(float rms, Fit fit) {
  const float factor = scaled_rms(fit) / rms;
  if (!std::isnormal(factor) || fit == Fit::kEachLine) return 1;
  return fit == Fit::kHalves ? std::exp2(std::round(std::log2(factor))) : factor;
}

/// The factor for one line. Its square must stay finite, since a product has two.
LORA_PORTABLE inline float line_scale(float peak) {
  return kLargestI8 / (peak > 1e-16F ? peak : 1e-16F);
}

}  // namespace lora
