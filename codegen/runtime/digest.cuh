// A kernel's part in the guard's survey.
#pragma once

#include "codegen/runtime/elements.cuh"
#include "codegen/runtime/moments.cuh"

namespace lora::runtime {

/// A digest has a row for each stretch of the lines.
__device__ __forceinline__ void write_digest(const Moments& moments, const Global<f32>& digest,
                                             int stretch, int line) {
  constexpr int kFloats = sizeof(Moments) / sizeof(f32);
  store<kFloats>(digest.at(stretch, line * kFloats), &moments.sum,
                 stretch < digest.rows && line * kFloats < digest.cols);
}

/// Adds up what `kWarps` warps have each left in `parts` of `kLines` lines from `first`.
template <int kWarps, int kLines>
__device__ __forceinline__ void merge_into_digest(const Moments* parts, const Global<f32>& digest,
                                                  int stretch, int first) {
  __syncthreads();
  for (int line = threadIdx.x; line < kLines; line += blockDim.x) {
    Moments total = parts[line];
#pragma unroll
    for (int warp = 1; warp < kWarps; ++warp) total.add(parts[warp * kLines + line]);
    write_digest(total, digest, stretch, first + line);
  }
}

}  // namespace lora::runtime
