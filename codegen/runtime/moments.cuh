// What the guard knows of a line of an input: a row or a column, or a stretch of one.
#pragma once

namespace lora::runtime {

/// Sums of the powers of some values, and the largest of them.
struct alignas(16) Moments {
  float sum = 0, squares = 0, fourths = 0, peak = 0;

  __device__ void add(float value) {
    sum += value;
    squares += value * value;
    fourths += (value * value) * (value * value);
    peak = fmaxf(peak, fabsf(value));
  }

  __device__ void add(const Moments& other) {
    sum += other.sum;
    squares += other.squares;
    fourths += other.fourths;
    peak = fmaxf(peak, other.peak);
  }

  /// Gives each of `kLanes` lanes, `kStride` apart, the moments of them all.
  template <int kLanes, int kStride>
  __device__ void fold() {
#pragma unroll
    for (int gap = kStride; gap < kLanes * kStride; gap *= 2) {
      const auto other = [=](float value) { return __shfl_xor_sync(0xffffffff, value, gap); };
      add(Moments{other(sum), other(squares), other(fourths), other(peak)});
    }
  }
};

}  // namespace lora::runtime
