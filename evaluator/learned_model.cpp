#include "evaluator/learned_model.hpp"

#include <cmath>
#include <numbers>

namespace lora::evaluator {
namespace {

constexpr size_t kDimensions = 1024;
/// Of one measurement, as a logarithm.
constexpr double kNoise = 0.008;
/// A slow schedule is slow for reasons of its own, and teaches less: its noise grows by this share
/// of how far it is behind the best.
constexpr double kNoiseBehind = 0.15;
/// A rejection counts as this share of the expected speedup.
constexpr double kRejected = 0.75;
/// How far the figures of two runs may differ throughout.
constexpr double kBetweenRuns = 0.3;

}  // namespace

double Belief::improvement_over(double bar) const {
  const double lead = (mean - std::log(bar)) / deviation;
  const double density =
      std::exp(-lead * lead / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  return deviation * (density + lead * std::erfc(-lead / std::numbers::sqrt2) / 2);
}

LearnedModel::LearnedModel() : weights_(kDimensions), covariance_(kDimensions * kDimensions) {
  for (size_t index = 0; index < kDimensions; ++index) covariance_[index * (kDimensions + 1)] = 1;
}

LearnedModel::Entries LearnedModel::entries_of(const Sketch& sketch, uint32_t run) {
  Entries entries;
  entries.reserve(sketch.features.size() + 1);
  // With a sign from the key, features that collide cancel on average.
  const auto add = [&](uint32_t key, double value) {
    entries.emplace_back(key / 2 % kDimensions, key % 2 == 0 ? value : -value);
  };
  for (const auto& [key, value] : sketch.features) add(key, value);
  if (run != 0) add(run, kBetweenRuns);
  return entries;
}

double LearnedModel::correction(const Entries& entries) const {
  double sum = 0;
  for (const auto& [index, value] : entries) sum += weights_[index] * value;
  return sum;
}

double LearnedModel::speedup(const Sketch& sketch) const {
  return sketch.predicted * std::exp(correction(entries_of(sketch)));
}

Belief LearnedModel::believe(const Sketch& sketch) const {
  const Entries entries = entries_of(sketch);
  double variance = 0;
  for (const auto& [row, left] : entries) {
    double sum = 0;
    for (const auto& [col, right] : entries) sum += covariance_[row * kDimensions + col] * right;
    variance += left * sum;
  }
  return {std::log(sketch.predicted) + correction(entries), std::sqrt(std::max(variance, 1e-8))};
}

void LearnedModel::learn(const Sketch& sketch, double speedup, const Source& source) {
  const Entries entries = entries_of(sketch, source.run);
  const double expected = std::log(sketch.predicted) + correction(entries);
  const double found = speedup > 0 ? std::log(speedup) : expected + std::log(kRejected);
  double& best = best_.try_emplace(source.run, found).first->second;
  best = std::max(best, found);

  // One step of a Kalman filter.
  std::vector<double> shared(kDimensions);
  for (const auto& [row, value] : entries) {
    for (size_t col = 0; col < kDimensions; ++col)
      shared[col] += covariance_[row * kDimensions + col] * value;
  }
  const double behind = std::min(best, std::max(expected, found) + 0.2) - found;
  double variance = std::pow(kNoise + source.noise + kNoiseBehind * behind, 2);
  for (const auto& [index, value] : entries) variance += shared[index] * value;
  for (size_t row = 0; row < kDimensions; ++row) {
    const double gain = shared[row] / variance;
    if (gain == 0) continue;
    weights_[row] += gain * (found - expected);
    for (size_t col = 0; col < kDimensions; ++col)
      covariance_[row * kDimensions + col] -= gain * shared[col];
  }
}

}  // namespace lora::evaluator
