// What the guard measures on the GPU.
#pragma once

#include <algorithm>
#include <cmath>

#include "codegen/runtime/plan.hpp"

namespace lora::runtime {

struct Finding;

struct Task {
  enum class Kind {
    kGlance,    ///< Read kGlanceDraws scattered values of `lines`.
    kLines,     ///< Read every row of `lines`, or their moments from `digest` if there is one.
    kSums,      ///< Sample the sums of `lines @ against`.
    kRounding,  ///< The same, and measure the rounding errors of those sums.
  };

  static constexpr int kRowsPerBlock = 32;
  static constexpr int kSampleBlocks = 32;
  static constexpr int kSampledSums = 32 * kSampleBlocks;
  static constexpr int kGlanceDraws = 1024;

  Kind kind;
  Matrix lines, against, digest{};
  Finding* findings = nullptr;  ///< One for each block.
  /// In device memory. It receives each LineFact of every row, or a glance's sum of squares.
  float* facts = nullptr;

  int blocks() const {
    if (kind == Kind::kGlance) return 1;
    return kind != Kind::kLines ? kSampleBlocks : (lines.rows + kRowsPerBlock - 1) / kRowsPerBlock;
  }
};

/// What one block saw of its task.
struct Finding {
  float squares = 0, fourths = 0;  ///< Sums of these powers of the values.
  float peak = 0;                  ///< The largest absolute value.
  float magnitude = 0;             ///< The largest of any row: its rms, or more if it has outliers.
  float faintest = INFINITY;       ///< The smallest rms of any row.
  float drift = 0;                 ///< The largest of any row: the rms of its eighths' means.
  float peaks = 0;                 ///< The sum of the squares of the rows' peaks.

  // Sums over the samples, each in units of the variance that independent terms would give it.
  float samples = 0;
  float ends = 0;      ///< The square of the whole sum.
  float partials = 0;  ///< The mean square of the partial sums.

  float terms = 0;  ///< The sum of those variances.
  float rounding =
      0;  ///< The sum of the squares of the rounding errors, in units of their estimates.

  LORA_PORTABLE void merge(const Finding& other) {
    squares += other.squares;
    fourths += other.fourths;
    peak = other.peak > peak ? other.peak : peak;
    magnitude = other.magnitude > magnitude ? other.magnitude : magnitude;
    faintest = other.faintest < faintest ? other.faintest : faintest;
    drift = other.drift > drift ? other.drift : drift;
    samples += other.samples;
    ends += other.ends;
    partials += other.partials;
    peaks += other.peaks;
    terms += other.terms;
    rounding += other.rounding;
  }
};

/// Either all of the tasks have digests, or none.
void launch_survey(const std::vector<Task>& tasks, cudaStream_t stream);

}  // namespace lora::runtime
