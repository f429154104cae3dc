// Decides whether a speculative plan's estimate of its errors will hold, and whether it will pay.
// The survey answers before the product starts, and the audit after the repair.
#pragma once

#include "codegen/runtime/evidence.hpp"
#include "ir/portable/risk.hpp"

namespace lora::runtime {

class SpeculationGuard {
 public:
  SpeculationGuard(const Evidence& evidence, const Plan& plan)
      : seen_(evidence), plan_(plan), product_(scaled_product(plan)) {}

  /// The most that underflow in f16 adds to the standard deviation of any output's error.
  double underflow() const {
    const double spacing = 0x1p-24;
    const auto from = [&](const Factor& faded, const Factor& other) {
      return seen_.values(other.input).magnitude / seen_.scale(plan_, faded.input);
    };
    return spacing * std::sqrt(seen_.length(product_) / 12.0) *
           std::hypot(from(product_[0], product_[1]), from(product_[1], product_[0]));
  }

  const char* objection() const {
    const Finding& sums = seen_.sampled(product_, Task::Kind::kRounding);
    if (sums.samples == 0) return "the sampled sums are all zero";
    if (!(sums.rounding <= kMaxRounding * sums.samples))
      return "rounding errors do not average out";
    if (sums.partials < kMinPartials * sums.samples) return "neighbouring terms cancel";

    const double size = std::sqrt(sums.terms / sums.samples);
    const double deviation =
        kRoundingError * size * std::sqrt(seen_.length(product_) * sums.partials / sums.samples);
    const bool harmless =
        underflow() < allowance(0) / 2 || underflow() < deviation * faintness() / 2;
    if (!harmless || underflow() > kMaxUnderflow * size)
      return "its rows or columns differ too much in scale for f16";
    return doubtful_share(deviation + underflow()) > kMaxShare ? kTooMany : nullptr;
  }

  static const char* objection(const Tally& audit) {
    if (audit.abandoned != 0) return kTooMany;
    const bool holds = audit.worst <= kMaxSurprise * Tally::kUnit &&
                       audit.squares <= kMaxRounding * Tally::kUnit * audit.audited;
    return holds ? nullptr : "the audit found errors beyond their estimate";
  }

 private:
  static constexpr const char* kTooMany = "too many outputs would need repair";

  // The mean square of errors, in units of their estimate. Independent ones give at most 1.
  static constexpr double kMaxRounding = 1.2;
  // A random walk has 0.52. Far less means that sums move between two looks, and come back.
  static constexpr double kMinPartials = 0.25;
  // Relative to a typical sum. 1e-5 is promised.
  static constexpr double kMaxUnderflow = 2e-6;
  // Repairing more takes about as long as the library does.
  static constexpr double kMaxShare = 0.08;

  /// The smallest sums, relative to typical ones.
  double faintness() const {
    double share = 1;
    for (const Factor& each : product_)
      share *= seen_.values(each.input).faintest / seen_.rms(each.input);
    return share;
  }

  /// The share of Gaussian outputs that are so small that `deviation` is too much for them.
  double doubtful_share(double deviation) const {
    const double output =
        seen_.size(seen_.formula(), [&](const Factor& each) { return seen_.rms(each.input); });
    return std::erf((deviation / allowance(0) - 1) / (std::sqrt(2.0) * output));
  }

  const Evidence& seen_;
  const Plan& plan_;
  Chain product_;
};

}  // namespace lora::runtime
