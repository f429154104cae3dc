// The barriers by which a producer hands consumers the tiles that Hopper's tensor memory
// accelerator copies.
#pragma once

#include "codegen/runtime/shared_tile.cuh"
#include "codegen/runtime/tensor_map.cuh"

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
#define LORA_CLUSTER(blocks) __cluster_dims__(blocks, 1, 1)
#else
#define LORA_CLUSTER(blocks)
#endif

namespace lora::runtime {

/// One thread's place in a ring of stages. Each stage has a barrier for "full" and one for "free".
/// In a cluster of `kBlocks`, a stage is free when it is so in every block.
template <int kStages, int kBlocks = 1>
class Ring {
 public:
  /// All threads of the block construct it together.
  __device__ Ring(unsigned char* storage, int consumer_warps) : barriers_(shared_address(storage)) {
    if (threadIdx.x == 0) {
      for (int stage = 0; stage < kStages; ++stage) {
        initialize(full(stage), 1);
        initialize(freed(stage), consumer_warps * kBlocks);
      }
      asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    }
    if constexpr (kBlocks > 1) {
      meet_cluster();
    } else {
      __syncthreads();
    }
  }

  /// Waits for all threads of the cluster that have not exited. The producer calls it last, since
  /// other blocks signal this one's barriers until they are done.
  __device__ static void meet_cluster() {
    asm volatile("barrier.cluster.arrive.release; barrier.cluster.wait.acquire;" ::: "memory");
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

  /// The same, to this place in every block of the cluster.
  __device__ void multicast_box(void* to, const CUtensorMap& from, int row, int col) const {
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
        ".multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;"
        :
        : "r"(shared_address(to)), "l"(&from), "r"(col), "r"(row), "r"(full(slot_)),
          "h"(static_cast<uint16_t>((1 << kBlocks) - 1))
        : "memory");
  }

  __device__ void end_producing() { advance(); }

  __device__ int begin_consuming() {
    wait(full(slot_), lap_);
    return slot_;
  }

  /// The accelerator does not wait for a thread's own loads, and could refill a stage under them.
  __device__ static void finish_loads() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  }

  __device__ void end_consuming() {
    __syncwarp();
    const unsigned lane = threadIdx.x % 32;
    if constexpr (kBlocks > 1) {
      if (lane < kBlocks) {
        asm volatile(
            "{ .reg .b32 remote; mapa.shared::cluster.u32 remote, %0, %1;"
            " mbarrier.arrive.shared::cluster.b64 _, [remote]; }"
            :
            : "r"(freed(slot_)), "r"(lane)
            : "memory");
      }
    } else if (lane == 0) {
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

/// Four warps call each of these together.
template <int kRegisters>
__device__ __forceinline__ void shrink_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" : : "n"(kRegisters));
}

template <int kRegisters>
__device__ __forceinline__ void grow_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" : : "n"(kRegisters));
}

/// A barrier that leaves out the producer.
template <int kThreads>
__device__ __forceinline__ void sync_consumers() {
  asm volatile("bar.sync 1, %0;" : : "n"(kThreads) : "memory");
}

}  // namespace lora::runtime
