// What the guard's kernels have in common. A block is 32 lanes wide, and ends with 32 findings.
#pragma once

#include "codegen/runtime/survey.hpp"

namespace lora::runtime::survey {

constexpr int kLanes = 32;
constexpr unsigned kAllLanes = 0xffffffff;

__device__ inline const float* element(const Matrix& matrix, int row, int col) {
  return static_cast<const float*>(matrix.data) + row * matrix.row_stride + col * matrix.col_stride;
}

__device__ inline float warp_sum(float value) {
  for (int gap = kLanes / 2; gap > 0; gap /= 2) value += __shfl_xor_sync(kAllLanes, value, gap);
  return value;
}

/// Exchanges values across the diagonal of a block of 32 x 32 threads.
__device__ inline float transpose(float value) {
  __shared__ float square[kLanes][kLanes + 1];
  __syncthreads();
  square[threadIdx.y][threadIdx.x] = value;
  __syncthreads();
  return square[threadIdx.x][threadIdx.y];
}

/// The block's findings, in shared memory.
class Findings {
 public:
  __device__ Findings() {
    __shared__ float storage[kLanes * kFloats];
    all_ = reinterpret_cast<Finding*>(storage);
    if (threadIdx.y == 0) all_[threadIdx.x] = {};
    __syncthreads();
  }

  __device__ Finding& operator[](int index) const { return all_[index]; }

  /// Merges them, and writes the result in one piece, since it goes to the host.
  __device__ void report(Finding* to) const {
    __syncthreads();
    if (threadIdx.y > 0) return;
    for (int half = kLanes / 2; half > 0; half /= 2) {
      if (threadIdx.x < half) all_[threadIdx.x].merge(all_[threadIdx.x + half]);
      __syncwarp();
    }
    if (threadIdx.x < kFloats)
      reinterpret_cast<float*>(to)[threadIdx.x] = reinterpret_cast<float*>(all_)[threadIdx.x];
  }

 private:
  static constexpr int kFloats = sizeof(Finding) / sizeof(float);

  Finding* all_;
};

}  // namespace lora::runtime::survey
