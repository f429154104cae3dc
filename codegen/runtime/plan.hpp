// What generated code and its caller know of each other.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <vector>

namespace lora::runtime {

enum class Type { kF32, kTf32, kF16, kBf16 };

inline int bytes(Type type) { return type == Type::kF16 || type == Type::kBf16 ? 2 : 4; }

/// A matrix in device memory, which it does not own. Strides are in elements.
struct Matrix {
  void* data = nullptr;
  Type type = Type::kF32;
  int rows = 0, cols = 0;
  int64_t row_stride = 0, col_stride = 1;

  Matrix transposed() const { return {data, type, cols, rows, col_stride, row_stride}; }

  Matrix window(int top, int left, int height, int width) const {
    void* corner = static_cast<char*>(data) + (top * row_stride + left * col_stride) * bytes(type);
    return {corner, type, height, width, row_stride, col_stride};
  }
};

/// Memory, streams and the library, for the length of one call. Stream 0 is the caller's.
class Host {
 public:
  virtual ~Host() = default;

  virtual Matrix allocate(Type type, int rows, int cols) = 0;
  virtual cudaStream_t stream(int index) = 0;
  virtual int multiprocessors() = 0;

  /// Makes later work on `waiter` wait for what `other` has been given so far.
  virtual void wait(int waiter, int other) = 0;

  /// Throws if `status` is an error.
  virtual void check(cudaError_t status) = 0;

  /// Waits for the guard's verdict on the inputs. If it is against, the result will not be used.
  virtual bool admitted() = 0;

  /// `rhs` may have more columns than `result`; they are ignored.
  virtual void matmul(int stream, const Matrix& result, const Matrix& lhs, const Matrix& rhs,
                      bool accumulate) = 0;
  virtual void add(int stream, const Matrix& result, const Matrix& lhs, const Matrix& rhs) = 0;
  virtual void copy(int stream, const Matrix& to, const Matrix& from) = 0;
};

using Run = void (*)(Host& host, const Matrix* inputs, const Matrix& output);

/// A value in terms of the inputs: a sum of chains of matrix products.
struct Factor {
  int input;
  bool transposed;

  Factor flipped() const { return {input, !transposed}; }
  bool operator==(const Factor& other) const {
    return input == other.input && transposed == other.transposed;
  }
};
using Chain = std::vector<Factor>;
using Formula = std::vector<Chain>;

/// One way to compute the operator.
struct Plan {
  const char* name;
  bool tf32;     ///< The matmul mode of PyTorch that it stands in for.
  bool guarded;  ///< Whether it rounds differently from the reference.
  std::vector<Formula> in_f16_range;
  Run run;
};

/// A dimension: a named size that the inputs settle, or a fixed one.
struct Extent {
  const char* name;
  int fixed;
};

struct Shape {
  const char* name;
  Extent rows, cols;
};

struct Operator {
  std::vector<Shape> inputs;
  Shape output;
  Formula formula;
  Run reference;
  int min_size, max_size;   ///< The plans serve named sizes in this range.
  std::vector<Plan> plans;  ///< In order of preference.
};

}  // namespace lora::runtime
