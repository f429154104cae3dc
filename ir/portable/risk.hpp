// Which outputs of a speculative product must be repaired. docs/speculation.md derives the figures.
#pragma once

#include <cmath>

#include "ir/portable/order.hpp"

namespace lora {

/// The gate is |ours - reference| <= kTolerance * (1 + |reference|).
inline constexpr float kTolerance = 1e-4F;

/// The rms error of rounding a sum to f32, relative to the sum.
inline constexpr float kRoundingError = 2.6e-8F;

/// Between two looks a sum may wander off and come back. Its mean square excursion is taken to be
/// this many terms' worth; a random walk of 64 steps has 11.
inline constexpr float kUnseenTerms = 16;

/// An output is kept only if its tolerance is this many standard deviations of its error.
inline constexpr float kSafetyMargin = 8;

/// The share of its tolerance that one standard deviation of an output's error may take.
LORA_PORTABLE inline float allowance(float value) {
  return kTolerance / kSafetyMargin * (1 + fabsf(value));
}

/// `deviation` is the estimated error of the long sum. The last addition rounds once on each side.
LORA_PORTABLE inline float risk(float value, float deviation) {
  const float total = deviation + 2 * kRoundingError * fabsf(value);
#ifdef __CUDA_ARCH__
  return __fdividef(total, allowance(value));
#else
  return total / allowance(value);
#endif
}

/// Also true of a NaN, so that whatever overflowed is recomputed.
LORA_PORTABLE inline bool is_doubtful(float risk) { return !(risk < 1); }

/// How many of its estimated standard deviations `guess` is from the truth.
LORA_PORTABLE inline float surprise(float guess, float risk, float exact) {
  return guess == exact ? 0 : fabsf(guess - exact) / (risk * allowance(guess));
}

/// A surprise beyond this shows that the estimate does not hold.
inline constexpr float kMaxSurprise = 7;

/// The audit also recomputes one output in this many, spread evenly over rows and over columns.
inline constexpr unsigned kAuditPeriod = 2048;

/// How far from `col` the row's next such output is.
LORA_PORTABLE inline unsigned distance_to_audit(unsigned row, unsigned col) {
  constexpr unsigned kStride = 1265;  // Odd, and near the period's golden section.
  return (row * kStride - col) % kAuditPeriod;
}

}  // namespace lora
