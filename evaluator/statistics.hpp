#pragma once

#include <vector>

#include "transforms/trace.hpp"

namespace lora::evaluator {

/// Times of one operator: for each size, one for each round.
using Times = std::vector<std::vector<double>>;

/// The geometric mean over sizes of `theirs / ours`: its median over the rounds, with a 95%
/// interval from their order statistics. Times of one round were taken side by side.
transforms::Speedup paired_speedup(const Times& theirs, const Times& ours);

double median(std::vector<double> values);

/// Spearman's, with ties at their mean rank.
double rank_correlation(const std::vector<double>& some, const std::vector<double>& others);

}  // namespace lora::evaluator
