// Decides whether a plan that rounds differently from the reference may run on given inputs.
//
// Its error grows in proportion to the partial sums of each chain of products. The guard estimates
// their size, and compares it with limits that were found by running the plan on a probe.
#pragma once

#include <cmath>
#include <utility>

#include "codegen/runtime/survey.hpp"

namespace lora::runtime {

class Guard {
 public:
  Guard(const Formula& formula, const std::vector<Matrix>& inputs)
      : formula_(formula), inputs_(inputs) {
    for (const Chain& chain : formula) {
      for (const Factor& factor : chain) subject({lines_of(chain, factor), kNone});
    }
    // Sampled sums are bound by latency. They come last, so that the plan's first kernels hide it.
    for (const Chain& chain : formula) subject({chain[chain.size() - 2], chain.back()});
  }

  std::vector<Task> tasks() const {
    std::vector<Task> all;
    for (const Subject& each : subjects_) {
      all.push_back({matrix(each.lines), each.against == kNone ? Matrix{} : matrix(each.against)});
    }
    return all;
  }

  /// Takes in what `launch_survey` wrote for `tasks()`.
  void learn(const Finding* findings) {
    const std::vector<Task> all = tasks();
    for (size_t task = 0; task < all.size(); ++task) {
      for (int block = 0; block < all[task].blocks(); ++block) {
        subjects_[task].seen.merge(*findings++);
      }
    }
  }

  /// For each chain, how large the partial sums of its worst row and column are likely to be.
  std::vector<double> sizes() const {
    std::vector<double> all;
    for (const Chain& chain : formula_) {
      const Finding& sums = sampled(chain);
      const double gain = std::sqrt(sums.ends / std::max(sums.samples, 1.0F));
      const double independent =
          size(chain, [&](const Factor& each) { return lines(lines_of(chain, each)).magnitude; });
      all.push_back(independent * std::max({1.0, gain, coherence(chain) / kUsualCoherence}));
    }
    return all;
  }

  /// Why the plan must not run, judging by the rms of a sample of each input. Null if it might.
  const char* early_objection(const Plan& plan, const std::vector<double>& limits,
                              const float* typical) const {
    const auto sampled_rms = [&](const Factor& factor) { return typical[factor.input]; };
    for (size_t chain = 0; chain < formula_.size(); ++chain) {
      if (!(size(formula_[chain], sampled_rms) <= limits[chain])) return kTooLarge;
    }
    for (const Formula& value : plan.in_f16_range) {
      const double rms = size(value, sampled_rms);
      if (rms > 0 && rms < kMinF16 / 2) return kOutOfRange;
    }
    return nullptr;
  }

  /// Why the plan must not run, judging by the survey. Null if it may.
  const char* objection(const Plan& plan, const std::vector<double>& limits) const {
    for (const Subject& each : subjects_) {
      if (const char* cause = each.against == kNone ? odd_values(each) : cancellation(each.seen)) {
        return cause;
      }
    }
    const std::vector<double> found = sizes();
    for (size_t chain = 0; chain < formula_.size(); ++chain) {
      if (coherence(formula_[chain]) > kMaxCoherence) return "the terms of a sum share a sign";
      if (!(found[chain] <= limits[chain])) return kTooLarge;
    }
    for (const Formula& value : plan.in_f16_range) {
      const double rms = size(value, [&](const Factor& each) { return rms_of(each.input); });
      const double worst =
          size(value, [&](const Factor& each) { return any_lines(each.input).seen.magnitude; });
      if ((rms > 0 && rms < kMinF16) || worst > kMaxF16) return kOutOfRange;
    }
    return nullptr;
  }

 private:
  struct Subject {
    Factor lines, against;
    Finding seen{};
  };

  static constexpr Factor kNone{-1, false};
  static constexpr const char* kTooLarge = "the inputs are too large for its rounding errors";
  static constexpr const char* kOutOfRange = "a value would leave the range of f16";

  // Below this rms, the tails of f16 pieces lose more than 2e-6 of the value to underflow.
  static constexpr double kMinF16 = 0x1p-7;
  // No element exceeds its line's magnitude by more than the 128 that this leaves of f16's range.
  static constexpr double kMaxF16 = 0x1p9;
  // Below this, fourth powers underflow and the survey is blind.
  static constexpr double kMinPeak = 1e-8;
  // A Gaussian has 3. At 1 all values have one magnitude, and all round the same way.
  static constexpr double kMinKurtosis = 1.2;
  // A random walk has 0.52. More means that sums rise and fall again, and errors outlast them.
  static constexpr double kMaxPartialsToEnds = 0.62;
  // In standard deviations of a sum of independent terms. The probe's own sums reach past five.
  static constexpr double kUsualCoherence = 3;
  static constexpr double kMaxCoherence = 8;

  /// A factor's lines run along the dimension that it shares with the next, or the last's before
  /// it.
  static Factor lines_of(const Chain& chain, const Factor& factor) {
    return &factor == &chain.back() ? factor.flipped() : factor;
  }

  Matrix matrix(const Factor& factor) const {
    return factor.transposed ? inputs_[factor.input].transposed() : inputs_[factor.input];
  }

  auto find(const Factor& lines, const Factor& against) const
      -> std::vector<Subject>::const_iterator {
    return std::find_if(subjects_.begin(), subjects_.end(), [&](const Subject& each) {
      return each.lines == lines && each.against == against;
    });
  }

  void subject(const Subject& added) {
    if (find(added.lines, added.against) == subjects_.end()) subjects_.push_back(added);
  }

  const Finding& lines(const Factor& factor) const { return find(factor, kNone)->seen; }
  const Finding& sampled(const Chain& chain) const {
    return find(chain[chain.size() - 2], chain.back())->seen;
  }
  const Subject& any_lines(int input) const {
    const auto rows = find({input, false}, kNone);
    return rows != subjects_.end() ? *rows : *find({input, true}, kNone);
  }

  double count(int input) const { return 1.0 * inputs_[input].rows * inputs_[input].cols; }
  double rms_of(int input) const { return std::sqrt(any_lines(input).seen.squares / count(input)); }

  /// The size of an element of the product, if its terms are independent.
  template <class Magnitude>
  double size(const Chain& chain, Magnitude magnitude) const {
    double product = 1;
    for (const Factor& factor : chain) {
      product *=
          magnitude(factor) * (&factor == &chain.back() ? 1 : std::sqrt(matrix(factor).cols));
    }
    return product;
  }

  template <class Magnitude>
  double size(const Formula& value, Magnitude magnitude) const {
    double total = 0;
    for (const Chain& chain : value) total = std::hypot(total, size(chain, magnitude));
    return total;
  }

  /// How far the means of the two operands could carry the chain's last sum.
  double coherence(const Chain& chain) const {
    const Finding& lhs = lines(chain[chain.size() - 2]);
    const Finding& rhs = lines(chain.back().flipped());
    if (lhs.magnitude == 0 || rhs.magnitude == 0) return 0;
    return std::sqrt(matrix(chain.back()).rows) * lhs.drift / lhs.magnitude * rhs.drift /
           rhs.magnitude;
  }

  const char* odd_values(const Subject& subject) const {
    const Finding& seen = subject.seen;
    if (!std::isfinite(seen.fourths)) return "an input is huge or not finite";
    if (seen.peak == 0) return nullptr;
    if (seen.peak < kMinPeak) return "an input is too small to survey";
    const double kurtosis = count(subject.lines.input) * seen.fourths / seen.squares / seen.squares;
    return kurtosis < kMinKurtosis ? "an input's values all have one magnitude" : nullptr;
  }

  static const char* cancellation(const Finding& sums) {
    return sums.partials <= kMaxPartialsToEnds * sums.ends ? nullptr : "partial sums cancel";
  }

  const Formula& formula_;
  const std::vector<Matrix>& inputs_;
  std::vector<Subject> subjects_;
};

}  // namespace lora::runtime
