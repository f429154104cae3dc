// Tiles in shared memory.
#pragma once

#include "codegen/runtime/elements.cuh"

namespace lora::runtime {

template <class T, unsigned kRows, unsigned kPitch, bool kSwizzled>
struct Shared {
  __device__ explicit Shared(unsigned char* storage) : data(reinterpret_cast<T*>(storage)) {}

  __device__ T* at(unsigned stage, unsigned row, unsigned col) const {
    if constexpr (kSwizzled) {
      // The banks span eight 16-byte chunks. Rows that share one such span shift together.
      constexpr unsigned kChunk = 16 / sizeof(T);
      constexpr unsigned kShifts = kPitch / kChunk < 8 ? kPitch / kChunk : 8;
      col ^= row / (8 / kShifts) % kShifts * kChunk;
    }
    return data + (stage * kRows + row) * kPitch + col;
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

}  // namespace lora::runtime
