// Element types, and their movement between global memory and registers.
#pragma once

#include <cstring>
#include <type_traits>

#include "codegen/runtime/plan.hpp"

namespace lora::runtime {

using f32 = float;
struct tf32 {
  float value;
};
struct f16 {
  uint16_t bits;
};
struct bf16 {
  uint16_t bits;
};
struct i8 {
  int8_t value;
};
using i32 = int32_t;

__host__ __device__ constexpr int ceil_div(int a, int b) { return (a + b - 1) / b; }

__device__ __forceinline__ float widen(f32 x) { return x; }
__device__ __forceinline__ float widen(tf32 x) { return x.value; }
__device__ __forceinline__ float widen(i8 x) { return x.value; }
__device__ __forceinline__ float widen(i32 x) { return static_cast<float>(x); }
__device__ __forceinline__ float widen(bf16 x) { return __uint_as_float(uint32_t{x.bits} << 16); }
__device__ __forceinline__ float widen(f16 x) {
  float wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(x.bits));
  return wide;
}

__device__ __forceinline__ float square(float x) { return x * x; }

/// To a few bits less than f32, in one instruction.
__device__ __forceinline__ float root(float x) {
  float y;
  asm("sqrt.approx.f32 %0, %1;" : "=f"(y) : "f"(x));
  return y;
}

/// The nearest value of the type, ties to even.
template <class T>
__device__ __forceinline__ T round_to(float x) {
  T rounded;
  if constexpr (std::is_same_v<T, f16>) {
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(rounded.bits) : "f"(x));
  } else if constexpr (std::is_same_v<T, bf16>) {
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(rounded.bits) : "f"(x));
  } else if constexpr (std::is_same_v<T, i8>) {
    int nearest;
    asm("cvt.rni.sat.s8.f32 %0, %1;" : "=r"(nearest) : "f"(x));
    rounded.value = static_cast<int8_t>(nearest);
  } else if constexpr (std::is_same_v<T, tf32>) {
    uint32_t bits = __float_as_uint(x);
#if __CUDA_ARCH__ >= 900
    asm("cvt.rn.tf32.f32 %0, %1;" : "=r"(bits) : "f"(x));
#else
    // Older cards can only round ties away from zero.
    bits = isnan(x) ? 0x7fffe000 : (bits + 0xfff + (bits >> 13 & 1)) & 0xffffe000;
#endif
    rounded.value = __uint_as_float(bits);
  } else {
    rounded = x;
  }
  return rounded;
}

/// A kernel's view of a matrix whose rows are contiguous.
template <class T>
struct Global {
  Global(const Matrix& matrix)
      : data(static_cast<T*>(matrix.data)),
        rows(matrix.rows),
        cols(matrix.cols),
        pitch(static_cast<int>(matrix.row_stride)) {}

  __device__ T* at(int row, int col) const { return data + int64_t{row} * pitch + col; }

  /// In a stack of such matrices.
  __device__ T* at(int layer, int row, int col) const { return at(layer * rows + row, col); }

  /// Whether every row can be accessed `count` elements at a time.
  __device__ bool aligned(unsigned count) const {
    return (reinterpret_cast<uintptr_t>(data) / sizeof(T) | pitch | cols) % count == 0;
  }

  T* data;
  int rows, cols, pitch;
};

template <int kBytes>
using Word = std::conditional_t<
    kBytes == 16, uint4,
    std::conditional_t<kBytes == 8, uint2,
                       std::conditional_t<kBytes == 4, uint32_t,
                                          std::conditional_t<kBytes == 2, uint16_t, uint8_t>>>>;

/// Reads `kCount` elements in one access, or gives zeros if they are not `inside` their matrix.
template <int kCount, class T>
__device__ __forceinline__ void load(T* registers, const T* from, bool inside = true) {
  using Bits = Word<kCount * sizeof(T)>;
  const Bits bits = inside ? *reinterpret_cast<const Bits*>(from) : Bits{};
  memcpy(registers, &bits, sizeof bits);
}

template <int kCount, class T>
__device__ __forceinline__ void store(T* to, const T* registers, bool inside = true) {
  using Bits = Word<kCount * sizeof(T)>;
  Bits bits;
  memcpy(&bits, registers, sizeof bits);
  if (inside) *reinterpret_cast<Bits*>(to) = bits;
}

/// Stores `kCount` elements down one column of a register tile, in one access.
template <int kCount, class T, int kCols>
__device__ __forceinline__ void store_down(T* to, const T (*rows)[kCols], int col,
                                           bool inside = true) {
  T column[kCount];
#pragma unroll
  for (int row = 0; row < kCount; ++row) column[row] = rows[row][col];
  store<kCount>(to, column, inside);
}

/// The compiler keeps an array whose address it has given away in local memory.
__device__ __forceinline__ void park(const void* tile) {
  asm volatile("" : : "l"(tile) : "memory");
}

}  // namespace lora::runtime
