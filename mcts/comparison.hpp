// Strategies and models, tried on recorded measurements.
#pragma once

#include "mcts/front.hpp"
#include "mcts/landscape.hpp"

namespace lora::mcts {

struct Contestant {
  Method method;
  bool profiles = true;  ///< Whether it is shown each new leader's profile.
};

class Comparison {
 public:
  /// A search has found the best once it is within this share of it.
  static constexpr double kCloseEnough = 0.02;
  /// A search that has not by then counts as this many.
  static constexpr int kMaxMeasurements = 500;

  /// Refuses a landscape that is not wholly measured.
  Comparison(const Landscape& landscape, int seeds, int jobs);

  double best() const { return best_; }
  int close_enough() const;
  const evaluator::Sketch& sketch_of(const Walk& schedule) { return sketches_.of(schedule); }

  /// For each seed, how many measurements it took to get close enough.
  std::vector<double> measurements(const Contestant& contestant);

  /// The tuning of a baseline with the least median, of a grid, on this very landscape.
  Method best_tuning(Method::Kind baseline);

 private:
  int search(const Contestant& contestant, uint64_t seed);

  const Landscape& landscape_;
  int seeds_, jobs_;
  Sketchbook sketches_;
  double best_ = 0;
};

struct Correlations {
  double analytical = 0, learned = 0;
};

/// Rank correlations with the speedups of schedules that the model has not seen, once it has
/// learned from `training` others. Each is the median of several random splits.
Correlations test_model(const std::vector<std::pair<evaluator::Sketch, double>>& samples,
                        size_t training);

}  // namespace lora::mcts
