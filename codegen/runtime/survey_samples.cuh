// The survey's samples: of an input's values, and of the sums of a product. Blocks have 32 warps.
#pragma once

#include "codegen/runtime/survey_block.cuh"
#include "ir/portable/risk.hpp"

namespace lora::runtime::survey {

/// A place below `count`. Neighbouring indices land far apart, and on no regular grid.
__device__ inline int scatter(unsigned index, int count) {
  const unsigned mixed = (index + 1) * 0x9e3779b9;
  return static_cast<int>(__umulhi((mixed ^ mixed >> 15) * 0x85ebca6b, count));
}

__device__ inline void glance(const Matrix& matrix, const Findings& findings) {
  static_assert(Task::kGlanceDraws == kLanes * kLanes);
  const unsigned index = threadIdx.y * kLanes + threadIdx.x;
  const float value = *element(matrix, scatter(index, matrix.rows), scatter(~index, matrix.cols));
  const float squares = warp_sum(value * value);
  const float fourths = warp_sum(value * value * value * value);
  if (threadIdx.x > 0) return;
  findings[threadIdx.y].squares = squares;
  findings[threadIdx.y].fourths = fourths;
}

/// A block's 4 x 8 sums. Each lane has one of them, and each warp a slice of their terms. Columns
/// are dear to read, so four blocks share theirs.
class Sample {
 public:
  __device__ Sample(const Task& task, int block)
      : lhs_(task.lines),
        rhs_(task.against),
        row_(scatter(block * 4 + threadIdx.x / kCols, lhs_.rows)),
        first_col_(scatter(~(block / 4), rhs_.cols) / kCols * kCols) {}

  /// The plan's kernels keep the memory busy, so all of the block's requests queue at once.
  __device__ void prefetch() const {
    const auto request = [](const float* at) {
      asm volatile("prefetch.global.L2 [%0];" : : "l"(at));
    };
    for (int k = threadIdx.y * kLanes + threadIdx.x; k < lhs_.cols; k += kLanes * kLanes)
      request(element(rhs_, k, first_col_));
    for (int k = (threadIdx.y * kCols + threadIdx.x % kCols) * kCols; k < lhs_.cols;
         k += kLanes * kCols * kCols)
      request(element(lhs_, row_, k));
  }

  template <class Visit>
  __device__ __forceinline__ void for_each_term(Visit visit) const {
    const int length = (lhs_.cols + kLanes - 1) / kLanes;
    const int end = min((static_cast<int>(threadIdx.y) + 1) * length, lhs_.cols);
    const int mine = threadIdx.x % kCols;
    const int step = static_cast<int>(rhs_.row_stride);
    for (int k = threadIdx.y * length; k < end; k += kCols) {
      // The lanes of a row each fetch one of its terms in eight.
      const float left = k + mine < end ? __ldg(element(lhs_, row_, k + mine)) : 0;
      float right[kCols];
      const float* column = element(rhs_, k, min(first_col_ + mine, rhs_.cols - 1));
#pragma unroll
      for (int i = 0; i < kCols; ++i, column += step) {
        right[i] = k + i < end ? __ldg(column) : 0;
      }
#pragma unroll
      for (int i = 0; i < kCols; ++i) visit(__shfl_sync(kAllLanes, left, i, kCols), right[i]);
    }
  }

 private:
  static constexpr int kCols = 8;

  const Matrix& lhs_;
  const Matrix& rhs_;
  int row_, first_col_;
};

__device__ inline void sample_sums(const Task& task, int block, const Findings& findings) {
  const Sample sample(task, block);
  sample.prefetch();
  float sum = 0, variance = 0;
  sample.for_each_term([&](float a, float b) {
    sum += a * b;
    variance += (a * b) * (a * b);
  });

  // Now each warp has one output, and its lanes the partial sums.
  variance = warp_sum(transpose(variance));
  const float slice = transpose(sum);
  float partial = slice;
  for (int gap = 1; gap < kLanes; gap *= 2) {
    const float earlier = __shfl_up_sync(kAllLanes, partial, gap);
    if (threadIdx.x >= gap) partial += earlier;
  }
  const float square = variance > 0 ? partial * partial / variance : 0;
  const float partials = warp_sum(square) / kLanes;
  Finding& finding = findings[threadIdx.y];
  if (threadIdx.x == kLanes - 1) {
    finding.samples = variance > 0 ? 1 : 0;
    finding.ends = square;
    finding.partials = partials;
    finding.terms = variance;
  }
  if (task.kind != Task::Kind::kRounding) return;

  // Each slice again, as its stretch of one chain of FMAs.
  float running = transpose(partial - slice), error = 0, squares = 0;
  sample.for_each_term([&](float a, float b) {
    const float next = fmaf(a, b, running);
    error += fmaf(a, b, running - next);
    squares += a * b != 0 ? next * next : 0;
    running = next;
  });
  error = warp_sum(transpose(error)) / kRoundingError;
  squares = warp_sum(transpose(squares));
  if (threadIdx.x == 0 && squares > 0) finding.rounding = error * error / squares;
}

}  // namespace lora::runtime::survey
