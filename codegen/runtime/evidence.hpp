// What has been measured of a call's inputs, and the sizes of sums that follow from it.
#pragma once

#include <cmath>
#include <utility>

#include "codegen/runtime/survey.hpp"

namespace lora::runtime {

/// The product whose operands the plan scales.
inline Chain scaled_product(const Plan& plan) {
  return {{plan.scaled.at(0).input, false}, {plan.scaled.at(1).input, false}};
}

class Evidence {
 public:
  Evidence(const Formula& formula, const std::vector<Matrix>& inputs)
      : formula_(formula), inputs_(inputs) {
    for (int input = 0; input < static_cast<int>(inputs.size()); ++input)
      subject({Task::Kind::kGlance, {input, false}});
    // Sampled sums are bound by latency, so they start early.
    for (const Chain& chain : formula) {
      subject({Task::Kind::kSums, chain[chain.size() - 2], chain.back()});
      if (chain.size() == 2) subject({Task::Kind::kRounding, chain.front(), chain.back()});
    }
    for (const Chain& chain : formula) {
      for (const Factor& factor : chain) subject({Task::Kind::kLines, lines_of(chain, factor)});
    }
  }

  size_t tasks() const { return subjects_.size(); }

  Task task(size_t index) const {
    const Subject& each = subjects_[index];
    return {each.kind, matrix(each.lines),
            each.against.input < 0 ? Matrix{} : matrix(each.against)};
  }

  size_t task_of_lines(int input) const {
    const auto reads_it = [&](const Subject& each) {
      return each.kind == Task::Kind::kLines && each.lines.input == input;
    };
    return std::find_if(subjects_.begin(), subjects_.end(), reads_it) - subjects_.begin();
  }

  bool needs(const Plan& plan, size_t task) const {
    return plan.speculates || subjects_[task].kind != Task::Kind::kRounding;
  }

  bool is_digested(const Plan& plan, size_t task) const {
    return std::any_of(plan.digested.begin(), plan.digested.end(),
                       [&](int input) { return task_of_lines(input) == task; });
  }

  /// Takes in what `launch_survey` wrote for one task.
  void learn(size_t index, const Finding* findings) {
    const int blocks = task(index).blocks();
    for (int block = 0; block < blocks; ++block) subjects_[index].seen.merge(findings[block]);
  }

  /// What the plan multiplies the input by before it splits it.
  float scale(const Plan& plan, int input) const {
    for (const Scaled& each : plan.scaled) {
      if (each.input == input) return scale_for(typical(input), each.fit);
    }
    return 1;
  }

  const Formula& formula() const { return formula_; }
  float typical(int input) const {
    return std::sqrt(subjects_[input].seen.squares / Task::kGlanceDraws);
  }
  /// As the glance saw it. Not a number if that saw only zeros, or values out of a float's reach.
  double typical_kurtosis(int input) const {
    const Finding& seen = subjects_[input].seen;
    return std::isnormal(seen.fourths)
               ? 1.0 * Task::kGlanceDraws * seen.fourths / seen.squares / seen.squares
               : NAN;
  }
  double count(int input) const { return 1.0 * inputs_[input].rows * inputs_[input].cols; }
  double rms(int input) const { return std::sqrt(values(input).squares / count(input)); }
  int length(const Chain& chain) const { return matrix(chain.back()).rows; }

  const Finding& values(int input) const { return subjects_[task_of_lines(input)].seen; }
  const Finding& lines(const Chain& chain, const Factor& factor) const {
    return find({Task::Kind::kLines, lines_of(chain, factor)})->seen;
  }
  const Finding& sampled(const Chain& chain, Task::Kind kind = Task::Kind::kSums) const {
    return find({kind, chain[chain.size() - 2], chain.back()})->seen;
  }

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

  /// A product of the glance's sums of squares, of the first chain's operands, above which the size
  /// of that chain is surely over `limit`.
  float squares_beyond(double limit) const {
    constexpr double kSurely = 1.01;
    const Chain& chain = formula_.front();
    if (chain.size() != 2) return INFINITY;
    return static_cast<float>(std::pow(kSurely * limit * Task::kGlanceDraws, 2) / length(chain));
  }

  /// How far the means of the two operands could carry the chain's last sum.
  double coherence(const Chain& chain) const {
    const Finding& lhs = lines(chain, chain[chain.size() - 2]);
    const Finding& rhs = lines(chain, chain.back());
    if (lhs.magnitude == 0 || rhs.magnitude == 0) return 0;
    return std::sqrt(length(chain)) * lhs.drift / lhs.magnitude * rhs.drift / rhs.magnitude;
  }

 private:
  struct Subject {
    Task::Kind kind;
    Factor lines, against{-1, false};
    Finding seen{};
  };

  /// A factor's lines run along the dimension that it shares with the next, or the last's before
  /// it.
  static Factor lines_of(const Chain& chain, const Factor& factor) {
    return &factor == &chain.back() ? factor.flipped() : factor;
  }

  Matrix matrix(const Factor& factor) const {
    return factor.transposed ? inputs_[factor.input].transposed() : inputs_[factor.input];
  }

  std::vector<Subject>::const_iterator find(const Subject& like) const {
    return std::find_if(subjects_.begin(), subjects_.end(), [&](const Subject& each) {
      return each.kind == like.kind && each.lines == like.lines && each.against == like.against;
    });
  }

  void subject(const Subject& added) {
    if (find(added) == subjects_.end()) subjects_.push_back(added);
  }

  const Formula& formula_;
  const std::vector<Matrix>& inputs_;

  std::vector<Subject> subjects_;
};

}  // namespace lora::runtime
