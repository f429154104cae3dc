// Hopper's tensor memory accelerator, and the barriers by which a producer hands tiles to
// consumers.
#pragma once

#include <cuda.h>

#include "codegen/runtime/shared_tile.cuh"

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 700
#define LORA_GRID_CONSTANT __grid_constant__
#else
#define LORA_GRID_CONSTANT
#endif

namespace lora::runtime {

/// Describes `matrix` to the accelerator, for swizzled boxes of `rows` x `cols`. What a box has
/// past the matrix's edge reads as zero.
inline CUtensorMap tensor_map(Host& host, const Matrix& matrix, unsigned rows, unsigned cols) {
  void* entry = nullptr;
  cudaDriverEntryPointQueryResult found;
#if CUDART_VERSION >= 12050
  host.check(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &entry, 12000,
                                              cudaEnableDefault, &found));
#else
  host.check(cudaGetDriverEntryPoint("cuTensorMapEncodeTiled", &entry, cudaEnableDefault, &found));
#endif
  host.check(found == cudaDriverEntryPointSuccess ? cudaSuccess : cudaErrorNotSupported);

  const unsigned width = cols * bytes(matrix.type);
  const cuuint64_t sizes[] = {cuuint64_t(matrix.cols), cuuint64_t(matrix.rows)};
  const cuuint64_t pitch = matrix.row_stride * bytes(matrix.type);
  const cuuint32_t box[] = {cols, rows};
  const cuuint32_t steps[] = {1, 1};
  CUtensorMap map;
  const CUresult result = reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(entry)(
      &map,
      bytes(matrix.type) == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16 : CU_TENSOR_MAP_DATA_TYPE_UINT32, 2,
      matrix.data, sizes, &pitch, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
      width == 128  ? CU_TENSOR_MAP_SWIZZLE_128B
      : width == 64 ? CU_TENSOR_MAP_SWIZZLE_64B
                    : CU_TENSOR_MAP_SWIZZLE_32B,
      CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  host.check(result == CUDA_SUCCESS ? cudaSuccess : cudaErrorInvalidValue);
  return map;
}

/// One thread's place in a ring of stages. Each stage has a barrier for "full" and one for "free".
template <int kStages>
class Ring {
 public:
  /// All threads of the block construct it together.
  __device__ Ring(unsigned char* storage, int consumer_warps) : barriers_(shared_address(storage)) {
    if (threadIdx.x == 0) {
      for (int stage = 0; stage < kStages; ++stage) {
        initialize(full(stage), 1);
        initialize(freed(stage), consumer_warps);
      }
      asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    }
    __syncthreads();
  }

  /// Waits for a free stage, which becomes full when `bytes` have been copied.
  __device__ int begin_producing(int bytes) {
    wait(freed(slot_), lap_ ^ 1);  // On the first lap this passes at once.
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                 :
                 : "r"(full(slot_)), "r"(bytes)
                 : "memory");
    return slot_;
  }

  __device__ void copy_box(void* to, const CUtensorMap& from, int row, int col) const {
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
        " [%0], [%1, {%2, %3}], [%4];"
        :
        : "r"(shared_address(to)), "l"(&from), "r"(col), "r"(row), "r"(full(slot_))
        : "memory");
  }

  __device__ void end_producing() { advance(); }

  __device__ int begin_consuming() {
    wait(full(slot_), lap_);
    return slot_;
  }

  __device__ void end_consuming() {
    __syncwarp();
    if (threadIdx.x % 32 == 0) {
      asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" : : "r"(freed(slot_)) : "memory");
    }
    advance();
  }

 private:
  __device__ uint32_t full(int stage) const { return barriers_ + 16 * stage; }
  __device__ uint32_t freed(int stage) const { return full(stage) + 8; }

  __device__ static void initialize(uint32_t barrier, int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;"
                 :
                 : "r"(barrier), "r"(arrivals)
                 : "memory");
  }

  __device__ static void wait(uint32_t barrier, uint32_t parity) {
    for (uint32_t passed = 0; passed == 0;) {
      asm volatile(
          "{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, "
          "0, p; }"
          : "=r"(passed)
          : "r"(barrier), "r"(parity)
          : "memory");
    }
  }

  __device__ void advance() {
    if (++slot_ == kStages) {
      slot_ = 0;
      lap_ ^= 1;
    }
  }

  uint32_t barriers_;
  int slot_ = 0;
  uint32_t lap_ = 0;
};

/// A barrier that leaves out the producer.
template <int kThreads>
__device__ __forceinline__ void sync_consumers() {
  asm volatile("bar.sync 1, %0;" : : "n"(kThreads) : "memory");
}

}  // namespace lora::runtime
