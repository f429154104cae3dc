// What surrounds wgmma, which four warps issue together and which reads shared memory by itself.
#pragma once

#include "codegen/runtime/shared_tile.cuh"

namespace lora::runtime {

/// Tells wgmma where an operand starts in a swizzled tile. `row` is a multiple of eight.
template <class T, unsigned kRows, unsigned kPitch>
__device__ __forceinline__ uint64_t descriptor(const Shared<T, kRows, kPitch, true>& tile,
                                               int stage, int row, int col) {
  constexpr uint64_t kRowBytes = Shared<T, kRows, kPitch, true>::kPanel * sizeof(T);
  constexpr uint64_t kNextPanel = kRows * kRowBytes / 16;
  constexpr uint64_t kNextEightRows = 8 * kRowBytes / 16;
  constexpr uint64_t kSwizzle = kRowBytes == 128 ? 1 : kRowBytes == 64 ? 2 : 3;
  const uint32_t start = shared_address(tile.at(stage, 0, col)) + row * kRowBytes;
  return start / 16 % (1 << 14) | kNextPanel << 16 | kNextEightRows << 32 | kSwizzle << 62;
}

/// Keeps the compiler from moving any use of the sums across this point.
template <int kCols>
__device__ __forceinline__ void pin(float (&sums)[2][kCols]) {
#pragma unroll
  for (int j = 0; j < kCols; ++j)
    asm volatile("" : "+f"(sums[0][j]), "+f"(sums[1][j]) : : "memory");
}

template <int kCols>
__device__ __forceinline__ void begin_products(float (&sums)[2][kCols]) {
  pin(sums);
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

template <int kCols>
__device__ __forceinline__ void await_products(float (&sums)[2][kCols]) {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
  pin(sums);
}

}  // namespace lora::runtime
