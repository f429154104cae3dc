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
  // Only an addition depends on the arguments, so that consecutive instructions need little between
  // them.
  const uint32_t tile_start = shared_address(tile.data) / 16 % (1 << 14) | kNextPanel << 16;
  const uint32_t offset = (tile.at(0, 0, col) - tile.data) * sizeof(T) / 16 +
                          stage * (kRows * kPitch * sizeof(T) / 16) + row * (kRowBytes / 16);
  return (tile_start + offset) | kNextEightRows << 32 | kSwizzle << 62;
}

/// Keeps the compiler from moving any use of the sums across this point.
template <int kCols>
__device__ __forceinline__ void pin(float (&sums)[2][kCols]) {
#pragma unroll
  for (int j = 0; j < kCols; ++j)
    asm volatile("" : "+f"(sums[0][j]), "+f"(sums[1][j]) : : "memory");
}

template <int kCols>
__device__ __forceinline__ void pin(i32 (&sums)[2][kCols]) {
#pragma unroll
  for (int j = 0; j < kCols; ++j)
    asm volatile("" : "+r"(sums[0][j]), "+r"(sums[1][j]) : : "memory");
}

template <class... Tiles>
__device__ __forceinline__ void begin_products(Tiles&... sums) {
  (pin(sums), ...);
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

/// Groups of four warps pass a turn around. Barriers 0 and 1 are the block's and the consumers'.
template <int kGroups>
class Turns {
 public:
  __device__ explicit Turns(int warp) : group_(warp / 4) {
    if (group_ == kGroups - 1) pass();
  }

  __device__ void await() const {
    asm volatile("bar.sync %0, 256;" : : "r"(2 + group_) : "memory");
  }
  __device__ void pass() const {
    asm volatile("bar.arrive %0, 256;" : : "r"(2 + (group_ + 1) % kGroups) : "memory");
  }

 private:
  int group_;
};

template <class... Tiles>
__device__ __forceinline__ void await_products(Tiles&... sums) {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
  (pin(sums), ...);
}

}  // namespace lora::runtime
