// Copies from global to shared memory that do not pass through registers.
#pragma once

#include "codegen/runtime/shared_tile.cuh"

namespace lora::runtime {

template <int kCount, class T>
__device__ __forceinline__ void copy_async(T* to, const T* from, bool inside = true) {
  constexpr int kBytes = kCount * sizeof(T);
  const int read = inside ? kBytes : 0;  // The rest is filled with zeros.
  if constexpr (kBytes == 16) {          // Only a full access may bypass L1.
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;"
                 :
                 : "r"(shared_address(to)), "l"(from), "r"(read));
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;"
                 :
                 : "r"(shared_address(to)), "l"(from), "n"(kBytes), "r"(read));
  }
}

__device__ __forceinline__ void commit_copies() { asm volatile("cp.async.commit_group;"); }

template <int kPending>
__device__ __forceinline__ void wait_for_copies() {
  asm volatile("cp.async.wait_group %0;" : : "n"(kPending) : "memory");
}

}  // namespace lora::runtime
