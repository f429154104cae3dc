#pragma once

#include <random>
#include <vector>

namespace lora::mcts {

class Dice {
 public:
  explicit Dice(uint64_t seed) : random_(seed) {}

  bool chance(double probability) { return std::bernoulli_distribution(probability)(random_); }
  size_t below(size_t count) {
    return std::uniform_int_distribution<size_t>(0, count - 1)(random_);
  }

  /// One of `items`, with a chance in proportion to its `weight`.
  template <class Range, class Weight>
  const auto& pick(const Range& items, Weight weight) {
    std::vector<double> weights;
    weights.reserve(items.size());
    for (const auto& item : items) weights.push_back(weight(item));
    return *std::next(items.begin(),
                      std::discrete_distribution(weights.begin(), weights.end())(random_));
  }

 private:
  std::mt19937_64 random_;
};

}  // namespace lora::mcts
