// The survey of an input's lines. A block takes 32 of them.
#pragma once

#include "codegen/runtime/moments.cuh"
#include "codegen/runtime/survey_block.cuh"

namespace lora::runtime::survey {

/// A line's mean is taken over each of this many segments.
constexpr int kSegments = 8;

/// A whole line, and the sum of the squares of its segments' sums.
struct Line {
  Moments moments;
  float drift = 0;

  __device__ void add(const Moments& segment) {
    moments.add(segment);
    drift += segment.sum * segment.sum;
  }

  __device__ void describe(const Task& task, int index, Finding& finding) const {
    const int length = task.lines.cols;
    finding.squares = moments.squares;
    finding.fourths = moments.fourths;
    finding.peak = moments.peak;
    finding.peaks = moments.peak * moments.peak;
    finding.faintest = sqrtf(moments.squares / length);
    // A Gaussian's fourth moment is three times its variance squared.
    finding.magnitude = fmaxf(finding.faintest, sqrtf(sqrtf(moments.fourths / length / 3)));
    finding.drift = sqrtf(drift * kSegments) / length;
    if (task.facts == nullptr) return;
    const auto fact = [&](LineFact which) { return task.facts + which * task.lines.rows + index; };
    *fact(kLineRms) = finding.faintest;
    *fact(kLineScale) = line_scale(moments.peak);
    *fact(kLineUnit) = 1 / line_scale(moments.peak);
    // The host may launch its reader as soon as it has the finding.
    __threadfence();
  }
};

/// Reads `count` values that lie `step` apart, with many loads in flight.
__device__ inline Moments read(const float* from, int step, int count) {
  constexpr int kBatch = 16;
  Moments moments;
  for (; count > 0; count -= kBatch, from += kBatch * step) {
    float values[kBatch];
#pragma unroll
    for (int i = 0; i < kBatch; ++i) values[i] = i < count ? __ldg(from + i * step) : 0;
#pragma unroll
    for (const float value : values) moments.add(value);
  }
  return moments;
}

/// Each lane has a line, of which every warp has seen a part; `kWays` warps share each segment.
template <int kWays>
__device__ void gather(const Moments& part, const Task& task, int block, const Findings& findings) {
  __shared__ float4 storage[kSegments * kWays][kLanes];
  const auto parts = reinterpret_cast<Moments(*)[kLanes]>(storage);
  parts[threadIdx.y][threadIdx.x] = part;
  __syncthreads();
  const int index = block * kLanes + threadIdx.x;
  if (threadIdx.y > 0 || index >= task.lines.rows) return;
  Line line;
#pragma unroll 1
  for (int first = 0; first < kSegments * kWays; first += kWays) {
    Moments segment;
    for (int way = 0; way < kWays; ++way) segment.add(parts[first + way][threadIdx.x]);
    line.add(segment);
  }
  line.describe(task, index, findings[threadIdx.x]);
}

/// By 32 warps. Lanes go along the lines if those are long and contiguous, and else across them.
__device__ inline void read_lines(const Task& task, int block, const Findings& findings) {
  const Matrix& lines = task.lines;
  const int length = (lines.cols + kSegments - 1) / kSegments;
  if (lines.col_stride == 1 && length >= kLanes) {
    const int index = block * kLanes + threadIdx.y;
    if (index >= lines.rows) return;
    Line line;
    for (int start = 0; start < lines.cols; start += length) {
      const int first = start + threadIdx.x;
      Moments segment = read(element(lines, index, first), kLanes,
                             (min(start + length, lines.cols) - first + kLanes - 1) / kLanes);
      segment.fold<kLanes, 1>();
      line.add(segment);
    }
    if (threadIdx.x == 0) line.describe(task, index, findings[threadIdx.y]);
    return;
  }
  constexpr int kWays = kLanes / kSegments;
  const int index = block * kLanes + threadIdx.x;
  const int start = threadIdx.y / kWays * length;
  const int first = start + threadIdx.y % kWays;
  const int end = index < lines.rows ? min(start + length, lines.cols) : 0;
  gather<kWays>(read(element(lines, index, first), kWays * static_cast<int>(lines.col_stride),
                     (end - first + kWays - 1) / kWays),
                task, block, findings);
}

/// By one warp for each segment.
__device__ inline void read_digest(const Task& task, int block, const Findings& findings) {
  constexpr int kBatch = 8;
  const Matrix& digest = task.digest;
  const int index = block * kLanes + threadIdx.x;
  const int end = index < task.lines.rows ? (threadIdx.y + 1) * digest.rows / kSegments : 0;
  Moments segment;
  for (int first = threadIdx.y * digest.rows / kSegments; first < end; first += kBatch) {
    Moments stretches[kBatch];
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      if (first + i < end)
        stretches[i] = reinterpret_cast<const Moments*>(element(digest, first + i, 0))[index];
    }
#pragma unroll
    for (const Moments& stretch : stretches) segment.add(stretch);
  }
  gather<1>(segment, task, block, findings);
}

}  // namespace lora::runtime::survey
