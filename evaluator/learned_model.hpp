#pragma once

#include "evaluator/sketch.hpp"

namespace lora::evaluator {

/// A Gaussian over the logarithm of a speedup.
struct Belief {
  double mean = 0, deviation = 0;

  /// The gain over `bar` that a measurement is expected to bring, also as a logarithm.
  double improvement_over(double bar) const;
};

/// Corrects the analytical model by Bayesian linear regression on hashed features. Learning and
/// predicting take the same time however much it has seen.
class LearnedModel {
 public:
  /// Where a figure comes from, if not from this run.
  struct Source {
    uint32_t run = 0;  ///< Figures of one run are off by a common factor.
    double noise = 0;
  };

  LearnedModel();

  /// The analytical model must have a prediction, here and below.
  double speedup(const Sketch& sketch) const;
  Belief believe(const Sketch& sketch) const;

  /// Zero stands for a rejection.
  void learn(const Sketch& sketch, double speedup, const Source& source);

 private:
  using Entries = std::vector<std::pair<size_t, double>>;

  static Entries entries_of(const Sketch& sketch, uint32_t run = 0);
  double correction(const Entries& entries) const;

  std::vector<double> weights_, covariance_;
  std::map<uint32_t, double> best_;  ///< By run, as a logarithm.
};

}  // namespace lora::evaluator
