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
        return seen_.lines(chain, each).magnitude * coarseness(each.input);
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
      }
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
  static constexpr const char* kTooLarge = "the inputs are too large for its rounding errors";
  static constexpr const char* kOutOfRange = "a value would leave the range of its pieces";

  // Below this rms, the tails of f16 pieces lose more than 2e-6 of the value to underflow.
  static constexpr double kMinF16 = 0x1p-7;
  // No element exceeds its line's magnitude by more than the 128 that this leaves of f16's range.
  static constexpr double kMaxF16 = 0x1p9;
  // The error of integer slices goes with the product of two of these, and must stay under 1e-5.
  static constexpr double kMaxCoarseness = 1.5;
  // Below this, fourth powers underflow and the survey is blind.
  static constexpr double kMinPeak = 1e-8;
  // A Gaussian has 3. At 1 all values have one magnitude, and all round the same way.
  static constexpr double kMinKurtosis = 1.2;
  // A random walk has 0.52. More means that sums rise and fall again, and errors outlast them.
  static constexpr double kMaxPartialsToEnds = 0.62;
  // In standard deviations of a sum of independent terms. The probe's own sums reach past five.
  static constexpr double kUsualCoherence = 3;
  static constexpr double kMaxCoherence = 8;

  /// How much coarser than intended an input's integer slices are, if the glance overrated it.
  double coarseness(int input) const {
    const auto slices_it = [&](const Scaled& each) {
      return each.input == input && each.type == Type::kI8;
    };
    if (std::none_of(plan_.scaled.begin(), plan_.scaled.end(), slices_it) || seen_.rms(input) == 0)
      return 1;
    return kScaledRms / (seen_.rms(input) * seen_.scale(plan_, input));
  }

  const char* odd_values(int input) const {
    const Finding& all = seen_.values(input);
    if (!std::isfinite(all.fourths)) return kNotFinite;
    if (all.peak == 0) return nullptr;
    if (all.peak < kMinPeak) return "an input is too small to survey";
    const double kurtosis = seen_.count(input) * all.fourths / all.squares / all.squares;
    return kurtosis < kMinKurtosis ? "an input's values all have one magnitude" : nullptr;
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
    for (const auto& [input, type] : plan_.scaled) {
      const double scale = seen_.scale(plan_, input);
      const double largest = type == Type::kI8 ? 127 : 65504;
      if (seen_.values(input).peak * scale > largest || fades(seen_.rms(input) * scale) ||
          coarseness(input) > kMaxCoarseness)
        return kOutOfRange;
    }
    return nullptr;
  }

  const Evidence& seen_;
  const Plan& plan_;
};

}  // namespace lora::runtime
