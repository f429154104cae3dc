// Tiles in shared memory.
#pragma once

#include "codegen/runtime/elements.cuh"

namespace lora::runtime {

template <class T, unsigned kRows, unsigned kPitch, bool kSwizzled>
struct Shared {
  static constexpr unsigned kChunk = 16 / sizeof(T);
  /// A swizzled tile is stored as panels that are at most as wide as the banks: eight chunks.
  static constexpr unsigned kPanel = kSwizzled && kPitch > 8 * kChunk ? 8 * kChunk : kPitch;

  __device__ explicit Shared(unsigned char* storage) : data(reinterpret_cast<T*>(storage)) {}

  __device__ T* at(unsigned stage, unsigned row, unsigned col) const {
    if constexpr (kSwizzled) {
      // Rows that share one span of the banks shift together.
      constexpr unsigned kShifts = kPanel / kChunk;
      const unsigned shift = row / (8 / kShifts) % kShifts * kChunk;
      return data + stage * kRows * kPitch + (col / kPanel * kRows + row) * kPanel +
             (col % kPanel ^ shift);
    } else {
      return data + (stage * kRows + row) * kPitch + col;
    }
  }

  T* data;
};

__device__ __forceinline__ uint32_t shared_address(const void* pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

template <int kCount, class T>
__device__ __forceinline__ void copy(T* to, const T* from, bool inside = true) {
  T values[kCount];
  load<kCount>(values, from, inside);
  store<kCount>(to, values);
}

template <int kCount, class T>
__device__ __forceinline__ void unstage(T* to, const T* staged, bool inside = true) {
  T values[kCount];
  load<kCount>(values, staged);
  store<kCount>(to, values, inside);
}

}  // namespace lora::runtime
