// Finds the outputs of a tile that must be recomputed, deals them to threads, and audits them.
#pragma once

#include "codegen/runtime/elements.cuh"
#include "ir/portable/risk.hpp"

namespace lora::runtime {

/// All threads of the block construct it and call `next` together. The first `kThreads` are dealt
/// up to `kSlots` outputs a pass. Who gets which varies from run to run, and changes no result.
template <unsigned kRows, unsigned kCols, int kThreads, int kSlots>
class Selection {
 public:
  /// `risks` may be padded beyond the `cols` of the result.
  __device__ Selection(unsigned char* storage, const Global<const bf16>& risks, int cols, int top,
                       int left, Tally* tally)
      : shared_(*reinterpret_cast<Storage*>(storage)),
        tally_(tally),
        budget_(1ULL * risks.rows * cols / Tally::kBudgetDivisor) {
    constexpr unsigned kRun = 8, kRuns = kRows * kCols / kRun;
    constexpr int kInFlight = 8;
    const auto row_of = [&](unsigned run) -> int { return top + run / (kCols / kRun); };
    const auto col_of = [&](unsigned run) -> int { return left + run % (kCols / kRun) * kRun; };
    const auto exists = [&](unsigned run) {
      return run < kRuns && row_of(run) < risks.rows && col_of(run) < cols;
    };
    for (unsigned first = threadIdx.x; first < kRuns; first += kInFlight * blockDim.x) {
      bf16 values[kInFlight][kRun];
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        const unsigned run = first + i * blockDim.x;
        load<kRun>(values[i], risks.at(row_of(run), col_of(run)), exists(run));
      }
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        const unsigned run = first + i * blockDim.x;
        unsigned bits = 1U << min(distance_to_audit(row_of(run), col_of(run)), kRun);
#pragma unroll
        for (unsigned j = 0; j < kRun; ++j) bits |= is_doubtful(widen(values[i][j])) << j;
        bits &= exists(run) ? (1U << min(cols - col_of(run), int{kRun})) - 1 : 0;
        if (run < kRuns)
          reinterpret_cast<unsigned char*>(shared_.waiting)[run] = static_cast<unsigned char>(bits);
      }
    }
  }

  /// Deals the next pass. False if none is left, or if the call has repaired too many to pay.
  __device__ bool next() {
    if (!more_) return false;
    __syncthreads();
    if (threadIdx.x == 0) shared_.count = 0;
    __syncthreads();
    for (unsigned word = threadIdx.x; word < kWords; word += blockDim.x) {
      unsigned bits = shared_.waiting[word];
      if (bits == 0) continue;
      for (int at = atomicAdd(&shared_.count, __popc(bits)); bits != 0 && at < kCapacity;
           bits &= bits - 1) {
        shared_.dealt[at++] = static_cast<uint16_t>(word * 32 + __ffs(bits) - 1);
      }
      shared_.waiting[word] = bits;
    }
    __syncthreads();
    more_ = shared_.count > kCapacity;
    count_ = min(shared_.count, kCapacity);
#pragma unroll
    for (int slot = 0; slot < kSlots; ++slot)
      places_[slot] = has(slot) ? shared_.dealt[slot * kThreads + threadIdx.x] : 0;
    const bool over_budget =
        threadIdx.x == 0 && atomicAdd(&tally_->selected, 1ULL * count_) + count_ > budget_;
    if (over_budget) tally_->abandoned = 1;
    return !__syncthreads_or(over_budget) && count_ > 0;
  }

  __device__ bool has(int slot) const {
    return slot * kThreads + static_cast<int>(threadIdx.x) < count_;
  }
  __device__ bool warp_has(int slot) const {
    return slot * kThreads + static_cast<int>(threadIdx.x / 32 * 32) < count_;
  }
  __device__ int row(int slot) const { return places_[slot] / kCols; }
  __device__ int col(int slot) const { return places_[slot] % kCols; }

  /// What overflowed has no estimate to check.
  __device__ void audit(float exact, const f32* guess, const bf16* risk, bool inside) {
    constexpr float kClamp = 100;
    if (!inside || !isfinite(*guess) || !isfinite(widen(*risk))) return;
    const float deviations = fminf(surprise(*guess, widen(*risk), exact), kClamp);
    ++audited_;
    squares_ += __float2uint_rn(deviations * deviations * Tally::kUnit);
    worst_ = max(worst_, __float2uint_ru(deviations * Tally::kUnit));
  }

  /// A whole warp calls it.
  __device__ void report() {
#if __CUDA_ARCH__ >= 800
    audited_ = __reduce_add_sync(0xffffffff, audited_);
    squares_ = __reduce_add_sync(0xffffffff, squares_);
    worst_ = __reduce_max_sync(0xffffffff, worst_);
#endif
    if (threadIdx.x % 32 == 0 && audited_ > 0) {
      atomicAdd(&tally_->audited, 1ULL * audited_);
      atomicAdd(&tally_->squares, 1ULL * squares_);
      atomicMax(&tally_->worst, worst_);
    }
    audited_ = squares_ = worst_ = 0;
  }

 private:
  static constexpr int kCapacity = kThreads * kSlots;
  static constexpr unsigned kWords = kRows * kCols / 32;

  struct Storage {
    unsigned waiting[kWords];
    int count;
    uint16_t dealt[kCapacity];
  };

  Storage& shared_;
  Tally* tally_;
  unsigned long long budget_;
  bool more_ = true;
  int count_ = 0;
  unsigned places_[kSlots];
  unsigned audited_ = 0, squares_ = 0, worst_ = 0;
};

/// Adds the products of two lines of `kDepth` values in shared memory to `sum`, in order.
///
/// Lanes have unrelated lines, which would collide in the banks. So each lane starts loading at
/// another chunk, and then goes over its registers twice to pick the chunks out in order.
template <int kDepth>
__device__ __forceinline__ void fma_rotated(float& sum, const f32* lhs, const f32* rhs) {
  constexpr unsigned kChunks = kDepth / 4;
  const unsigned first = threadIdx.x % kChunks;
  float4 left[kChunks], right[kChunks];
#pragma unroll
  for (unsigned turn = 0; turn < kChunks; ++turn) {
    left[turn] = reinterpret_cast<const float4*>(lhs)[(first + turn) % kChunks];
    right[turn] = reinterpret_cast<const float4*>(rhs)[(first + turn) % kChunks];
  }
#pragma unroll
  for (unsigned step = 1; step < 2 * kChunks; ++step) {
    const unsigned turn = step % kChunks;
    if ((first + turn >= kChunks) != (step < kChunks)) continue;
    sum = fmaf(left[turn].x, right[turn].x, sum);
    sum = fmaf(left[turn].y, right[turn].y, sum);
    sum = fmaf(left[turn].z, right[turn].z, sum);
    sum = fmaf(left[turn].w, right[turn].w, sum);
  }
}

}  // namespace lora::runtime
