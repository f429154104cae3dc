// How a kernel tells Hopper's tensor memory accelerator of a matrix.
#pragma once

#include <cuda.h>

#include "codegen/runtime/plan.hpp"

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 700
#define LORA_GRID_CONSTANT __grid_constant__
#else
#define LORA_GRID_CONSTANT
#endif

namespace lora::runtime {

inline auto find_encoder(Host& host) {
  void* entry = nullptr;
  cudaDriverEntryPointQueryResult found;
#if CUDART_VERSION >= 12050
  host.check(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &entry, 12000,
                                              cudaEnableDefault, &found));
#else
  host.check(cudaGetDriverEntryPoint("cuTensorMapEncodeTiled", &entry, cudaEnableDefault, &found));
#endif
  host.check(found == cudaDriverEntryPointSuccess ? cudaSuccess : cudaErrorNotSupported);

  return reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(entry);
}

/// For boxes of `rows` x `cols`. What a box has past the matrix's edge reads as zero.
inline CUtensorMap tensor_map(Host& host, const Matrix& matrix, unsigned rows, unsigned cols,
                              bool swizzled) {
  static const auto encode = find_encoder(host);
  const int element = bytes(matrix.type);
  const unsigned width = cols * element;
  const cuuint64_t sizes[] = {cuuint64_t(matrix.cols), cuuint64_t(matrix.rows)};
  const cuuint64_t pitch = matrix.row_stride * element;
  const cuuint32_t box[] = {cols, rows};
  const cuuint32_t steps[] = {1, 1};
  CUtensorMap map;
  const CUresult result =
      encode(&map,
             element == 1   ? CU_TENSOR_MAP_DATA_TYPE_UINT8
             : element == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16
                            : CU_TENSOR_MAP_DATA_TYPE_UINT32,
             2, matrix.data, sizes, &pitch, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
             !swizzled      ? CU_TENSOR_MAP_SWIZZLE_NONE
             : width == 128 ? CU_TENSOR_MAP_SWIZZLE_128B
             : width == 64  ? CU_TENSOR_MAP_SWIZZLE_64B
                            : CU_TENSOR_MAP_SWIZZLE_32B,
             CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  host.check(result == CUDA_SUCCESS ? cudaSuccess : cudaErrorInvalidValue);
  return map;
}

}  // namespace lora::runtime
