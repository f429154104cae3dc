// Decides whether a plan that rounds differently from the reference may run on given inputs.
//
// Its error grows in proportion to the partial sums of each chain of products. The guard estimates
// their size, and compares it with limits that were found by running the plan on a probe. A plan
// that repairs its errors has no such limits, and other conditions instead.
#pragma once

#include <cfloat>

#include "codegen/runtime/speculation_guard.hpp"

namespace lora::runtime {

/// Each objection says why the plan must not run, and is null if it may.
class Guard {
 public:
  Guard(const Evidence& evidence, const Plan& plan) : seen_(evidence), plan_(plan) {}

  /// For each chain, how large the partial sums of its worst row and column are likely to be.
  std::vector<double> sizes() const {
    std::vector<double> all;
    for (const Chain& chain : seen_.formula()) {
      const Finding& sums = seen_.sampled(chain);
      const double gain = std::sqrt(sums.ends / std::max(sums.samples, 1.0F));
      const double independent = seen_.size(chain, [&](const Factor& each) {
        return seen_.lines(chain, each).magnitude * worst_coarseness(each.input);
      });
      all.push_back(independent * std::max({1.0, gain, seen_.coherence(chain) / kUsualCoherence}));
    }
    return all;
  }

  /// Judging by the glance alone.
  const char* early_objection(const std::vector<double>& limits) const {
    const auto typical = [&](const Factor& factor) { return seen_.typical(factor.input); };
    for (const Chain& chain : seen_.formula()) {
      for (const Factor& factor : chain) {
        // The survey's sum of fourth powers would overflow.
        if (!(std::pow(typical(factor), 4.0) * seen_.count(factor.input) < FLT_MAX))
          return kNotFinite;
        if (seen_.typical_kurtosis(factor.input) < kMinKurtosis) return kOneMagnitude;
      }
    }
    for (const auto& [input, fit] : plan_.scaled) {
      if (saturates(fit) && seen_.typical_kurtosis(input) > kMaxKurtosis) return kOutOfRange;
    }
    for (size_t chain = 0; chain < limits.size(); ++chain) {
      if (seen_.size(seen_.formula()[chain], typical) > limits[chain]) return kTooLarge;
    }
    for (const Formula& value : plan_.in_f16_range) {
      const double rms = seen_.size(value, typical);
      if (rms > 0 && rms < kMinF16 / 2) return kOutOfRange;
    }
    return nullptr;
  }

  const char* objection(const std::vector<double>& limits) const {
    for (const Chain& chain : seen_.formula()) {
      for (const Factor& factor : chain) {
        if (const char* cause = odd_values(factor.input)) return cause;
      }
    }
    if (const char* cause = out_of_range()) return cause;
    const std::vector<double> found = sizes();
    for (size_t index = 0; index < found.size(); ++index) {
      const Chain& chain = seen_.formula()[index];
      // A speculative plan computes longer chains as the library does.
      if (plan_.speculates && chain.size() > 2) continue;
      if (seen_.coherence(chain) > kMaxCoherence) return "the terms of a sum share a sign";
      if (plan_.speculates) return SpeculationGuard(seen_, plan_).objection();
      const Finding& sums = seen_.sampled(chain);
      if (!(sums.partials <= kMaxPartialsToEnds * sums.ends)) return "partial sums cancel";
      if (!(found[index] <= limits[index])) return kTooLarge;
    }
    return nullptr;
  }

 private:
  static constexpr const char* kNotFinite = "an input is huge or not finite";
  static constexpr const char* kOneMagnitude = "an input's values all have one magnitude";
  static constexpr const char* kTooLarge = "the inputs are too large for its rounding errors";
  static constexpr const char* kOutOfRange = "a value would leave the range of its pieces";

  // Below this rms, the tails of f16 pieces lose more than 2e-6 of the value to underflow.
  static constexpr double kMinF16 = 0x1p-7;
  // No element exceeds its line's magnitude by more than the 128 that this leaves of f16's range.
  static constexpr double kMaxF16 = 0x1p9;
  // Integers err by the same amount in every value. These are how much coarser than intended they
  // may be, beside the sums that they make, before the relative error nears 1e-5.
  static constexpr double kMaxCoarsenessOfSlices = 1.5;
  static constexpr double kMaxCoarseness = 1.17;
  // The peak of a few million Gaussian values, in units of their rms.
  static constexpr double kUsualPeak = 5.5;
  // With heavier tails than this, some value is sure to saturate an integer.
  static constexpr double kMaxKurtosis = 5;
  // Below this, fourth powers underflow and the survey is blind.
  static constexpr double kMinPeak = 1e-8;
  // A Gaussian has 3. At 1 all values have one magnitude, and all round the same way.
  static constexpr double kMinKurtosis = 1.2;
  // A random walk has 0.52. More means that sums rise and fall again, and errors outlast them.
  static constexpr double kMaxPartialsToEnds = 0.62;
  // In standard deviations of a sum of independent terms. The probe's own sums reach past five.
  static constexpr double kUsualCoherence = 3;
  static constexpr double kMaxCoherence = 8;

  static bool saturates(Fit fit) { return fit == Fit::kSlices || fit == Fit::kCrossTerms; }

  /// How much coarser than intended an input's integers are, over all of its lines.
  double coarseness(const Scaled& input) const {
    const double rms = seen_.rms(input.input);
    if (rms == 0) return 1;
    const double lines = seen_.count(input.input) / seen_.length(scaled_product(plan_));
    const double unit = input.fit == Fit::kEachLine
                            ? std::sqrt(seen_.values(input.input).peaks / lines) / kLargestI8
                            : 1 / seen_.scale(plan_, input.input);
    return scaled_rms(input.fit) * unit / rms;
  }

  /// The same in its largest line. Finer integers earn no credit, since other errors remain.
  double worst_coarseness(int input) const {
    const Finding& values = seen_.values(input);
    for (const Scaled& each : plan_.scaled) {
      if (each.input != input || each.fit == Fit::kHalves || values.peak == 0) continue;
      return std::max(1.0, each.fit == Fit::kEachLine ? values.peak / values.magnitude / kUsualPeak
                                                      : coarseness(each));
    }
    return 1;
  }

  /// Sums are small beside their operands if those are large in different places.
  bool is_too_coarse(const Scaled& input) const {
    const Chain product = scaled_product(plan_);
    const Finding& sums = seen_.sampled(product);
    const double expected =
        seen_.size(product, [&](const Factor& each) { return seen_.rms(each.input); });
    const double found = std::sqrt(1.0 * sums.terms * sums.ends) / Task::kSampledSums;
    const double limit = input.fit == Fit::kSlices ? kMaxCoarsenessOfSlices : kMaxCoarseness;
    return std::max(coarseness(input), 1 / kMaxCoarseness) * expected > limit * found;
  }

  const char* odd_values(int input) const {
    const Finding& all = seen_.values(input);
    if (!std::isfinite(all.fourths)) return kNotFinite;
    if (all.peak == 0) return nullptr;
    if (all.peak < kMinPeak) return "an input is too small to survey";
    const double kurtosis = seen_.count(input) * all.fourths / all.squares / all.squares;
    return kurtosis < kMinKurtosis ? kOneMagnitude : nullptr;
  }

  const char* out_of_range() const {
    const auto fades = [](double rms) { return rms > 0 && rms < kMinF16; };
    for (const Formula& value : plan_.in_f16_range) {
      const double rms =
          seen_.size(value, [&](const Factor& each) { return seen_.rms(each.input); });
      const double worst =
          seen_.size(value, [&](const Factor& each) { return seen_.values(each.input).magnitude; });
      if (fades(rms) || worst > kMaxF16) return kOutOfRange;
    }
    for (const Scaled& each : plan_.scaled) {
      if (each.fit != Fit::kHalves && is_too_coarse(each)) return kOutOfRange;
      if (each.fit == Fit::kEachLine) continue;
      const double scale = seen_.scale(plan_, each.input);
      if (seen_.values(each.input).peak * scale > (saturates(each.fit) ? kLargestI8 : 65504) ||
          fades(seen_.rms(each.input) * scale))
        return kOutOfRange;
    }
    return nullptr;
  }

  const Evidence& seen_;
  const Plan& plan_;
};

}  // namespace lora::runtime
