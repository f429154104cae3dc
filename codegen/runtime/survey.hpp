// What the guard measures on the GPU.
#pragma once

#include <algorithm>

#include "codegen/runtime/plan.hpp"

namespace lora::runtime {

/// Without `against`: read every row of `lines`. With it: sample the sums of `lines @ against`.
struct Task {
  static constexpr int kRowsPerBlock = 32;
  static constexpr int kSampleBlocks = 64;

  Matrix lines, against;

  int blocks() const {
    return against.data != nullptr ? kSampleBlocks
                                   : (lines.rows + kRowsPerBlock - 1) / kRowsPerBlock;
  }
};

/// What one block saw of its task.
struct Finding {
  float squares = 0, fourths = 0;  ///< Sums of these powers of the values.
  float peak = 0;                  ///< The largest absolute value.
  float magnitude = 0;             ///< The largest of any row: its rms, or more if it has outliers.
  float drift = 0;                 ///< The largest of any row: the rms of its eighths' means.

  // Sums over the samples, each in units of the variance that independent terms would give it.
  float samples = 0;
  float ends = 0;      ///< The square of the whole sum.
  float partials = 0;  ///< The mean square of the partial sums.

  void merge(const Finding& other) {
    squares += other.squares;
    fourths += other.fourths;
    peak = std::max(peak, other.peak);
    magnitude = std::max(magnitude, other.magnitude);
    drift = std::max(drift, other.drift);
    samples += other.samples;
    ends += other.ends;
    partials += other.partials;
  }
};

/// Writes the rms of a few hundred values of each matrix.
void launch_glance(const std::vector<Matrix>& matrices, float* typical, cudaStream_t stream);

/// Writes one finding for each block of each task, in order.
void launch_survey(const std::vector<Task>& tasks, Finding* findings, cudaStream_t stream);

}  // namespace lora::runtime
