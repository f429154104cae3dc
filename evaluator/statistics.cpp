#include "evaluator/statistics.hpp"

#include <algorithm>
#include <boost/math/statistics/bivariate_statistics.hpp>
#include <boost/math/statistics/univariate_statistics.hpp>
#include <cmath>

namespace lora::evaluator {

transforms::Speedup paired_speedup(const Times& theirs, const Times& ours) {
  std::vector<double> ratios(ours.front().size(), 1);
  for (size_t size = 0; size < ours.size(); ++size) {
    for (size_t round = 0; round < ratios.size(); ++round) {
      ratios[round] *=
          std::pow(theirs[size][round] / ours[size][round], 1 / static_cast<double>(ours.size()));
    }
  }
  std::sort(ratios.begin(), ratios.end());

  // The number of rounds below the true median is binomial, with a deviation of sqrt(n) / 2.
  const auto count = static_cast<double>(ratios.size());
  const auto tail = static_cast<size_t>(std::max(0.0, (count - 1.96 * std::sqrt(count) - 1) / 2));
  const size_t last = ratios.size() - 1;
  return {std::sqrt(ratios[last / 2] * ratios[(last + 1) / 2]), ratios[tail], ratios[last - tail]};
}

double median(std::vector<double> values) { return boost::math::statistics::median(values); }

double rank_correlation(const std::vector<double>& some, const std::vector<double>& others) {
  const auto ranks = [](std::vector<double> values) {
    std::vector<double> sorted = values;
    std::sort(sorted.begin(), sorted.end());
    for (double& value : values) {
      const auto [first, last] = std::equal_range(sorted.begin(), sorted.end(), value);
      value = static_cast<double>(first - sorted.begin() + (last - sorted.begin())) / 2;
    }
    return values;
  };
  return boost::math::statistics::correlation_coefficient(ranks(some), ranks(others));
}

}  // namespace lora::evaluator
