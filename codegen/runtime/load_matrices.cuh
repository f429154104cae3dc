// A warp loads four matrices of 8 rows of 16 bytes from shared memory, in the layout of the tensor
// cores. Each lane gives the address of one row.
#pragma once

#include "codegen/runtime/shared_tile.cuh"

namespace lora::runtime {

__device__ __forceinline__ void load_matrices(uint32_t* to, const void* from) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(shared_address(from)));
}

__device__ __forceinline__ void load_matrices_transposed(uint32_t* to, const void* from) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(shared_address(from)));
}

}  // namespace lora::runtime
