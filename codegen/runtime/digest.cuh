// A kernel's part in the guard's survey.
#pragma once

#include "codegen/runtime/elements.cuh"
#include "codegen/runtime/moments.cuh"

namespace lora::runtime {

/// Adds up what `kWarps` warps have each left in `parts` of `kLines` lines from `first`, and writes
/// it as one row of the digest.
template <int kWarps, int kLines>
__device__ __forceinline__ void write_digest(const Moments* parts, const Global<f32>& digest,
                                             int stretch, int first) {
  constexpr int kFloats = sizeof(Moments) / sizeof(f32);
  __syncthreads();
  for (int line = threadIdx.x; line < kLines; line += blockDim.x) {
    Moments total = parts[line];
#pragma unroll
    for (int warp = 1; warp < kWarps; ++warp) total.add(parts[warp * kLines + line]);
    const int col = (first + line) * kFloats;
    store<kFloats>(digest.at(stretch, col), &total.sum, stretch < digest.rows && col < digest.cols);
  }
}

}  // namespace lora::runtime
