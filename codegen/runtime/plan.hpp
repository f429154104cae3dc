// What generated code and its caller know of each other.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <vector>

#include "ir/portable/scale.hpp"

namespace lora::runtime {

enum class Type { kF32, kTf32, kF16, kBf16, kI8 };

inline int bytes(Type type) {
  return type == Type::kI8 ? 1 : type == Type::kF16 || type == Type::kBf16 ? 2 : 4;
}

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
  virtual Matrix allocate_output(int rows, int cols) = 0;

  /// No later work reads the input, and all earlier work is in the order of the caller's stream.
  virtual void release(int input) = 0;

  virtual float scalar(int index) = 0;
  virtual cudaStream_t stream(int index) = 0;
  virtual int multiprocessors() = 0;

  /// Makes later work on `waiter` wait for what `other` has been given so far.
  virtual void wait(int waiter, int other) = 0;

  /// Throws if `status` is an error.
  virtual void check(cudaError_t status) = 0;

  /// How the library would sum the product of `lhs` and a matrix of `cols` columns.
  virtual Order order(const Matrix& lhs, int cols) = 0;

  /// `rhs` may have more columns than `result`; they are ignored. Here and in `add`, a row is added
  /// to every row, unless it is left out.
  virtual void matmul(int stream, const Matrix& result, const Matrix& lhs, const Matrix& rhs,
                      bool accumulate, float gain = 1, const Matrix& row = {}) = 0;

  /// A product that has the same bits in every plan. One that an abandoned plan of this call has
  /// left under `name` is not computed again.
  virtual void matmul_once(int stream, const char* name, const Matrix& result, const Matrix& lhs,
                           const Matrix& rhs) = 0;

  virtual void add(int stream, const Matrix& result, const Matrix& lhs, const Matrix& rhs) = 0;
  virtual void scale(int stream, const Matrix& result, const Matrix& source, float gain) = 0;
  virtual void copy(int stream, const Matrix& to, const Matrix& from) = 0;
};

/// What a repair found. It holds integers, whose sums do not depend on their order.
struct Tally {
  static constexpr unsigned kUnit = 256;    ///< One standard deviation, or its square.
  static constexpr int kBudgetDivisor = 8;  ///< A repair gives up past one output in this many.

  unsigned long long selected = 0, audited = 0;
  unsigned long long squares = 0;  ///< Of the audited outputs' surprises.
  unsigned worst = 0;
  unsigned abandoned = 0;
};

/// A unit is the inverse of the scale.
enum LineFact { kLineRms, kLineScale, kLineUnit, kLineFacts };

/// Lets a kernel that starts before the verdict of the glance end at once, if that is sure to be
/// against it. The glance leaves the two sums of squares in device memory.
struct Veto {
  const float *left, *right;
  float limit;

  LORA_PORTABLE bool holds() const { return *left * *right > limit; }
};

/// What a guarded plan and its guard ask of each other during a call.
class Watch {
 public:
  virtual ~Watch() = default;

  virtual float scale(int input) = 0;

  /// `stream` is writing the moments of the input's lines: a row for each stretch of their length.
  virtual void digest(cudaStream_t stream, int input, const Matrix& digest) = 0;

  /// These wait for the verdict of a glance at the inputs, and of the whole survey. If one is
  /// against, the result will not be used.
  virtual bool promising() = 0;
  virtual bool admitted() = 0;

  virtual Veto veto() = 0;

  /// What underflow may add to the standard deviation of an output's error.
  virtual float underflow() = 0;

  /// A column for each of the input's lines, and a row for each LineFact.
  virtual Matrix lines(int input) = 0;

  /// In device memory, zeroed on the caller's stream.
  virtual Tally* tally() = 0;
};

/// `watch` may be null for a plan that is not guarded.
using Run = void (*)(Host& host, Watch* watch, const Matrix* inputs);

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

/// An input that is multiplied by a scale, and then split.
struct Scaled {
  int input;
  Fit fit;
};

/// One way to compute the operator.
struct Plan {
  const char* name;
  bool tf32;  ///< The matmul mode of PyTorch that it stands in for.
  Run run;
  bool guarded = false;  ///< Whether it rounds differently from the reference.
  bool speculates =
      false;  ///< Whether it repairs what that does to the product of its scaled inputs.
  std::vector<Formula> in_f16_range{};
  std::vector<Scaled> scaled{};
  std::vector<int> digested{};     ///< The inputs that its own kernels survey.
  int min_size = 0, max_size = 0;  ///< It serves calls whose varying sizes are all in this range.

  bool rounds_freely() const { return guarded && !speculates; }
  bool reads_lines() const {
    return speculates || (!scaled.empty() && scaled.front().fit == Fit::kEachLine);
  }
};

/// A dimension: a named size that the inputs settle, or a fixed one.
struct Extent {
  const char* name;
  int fixed;
};

struct Shape {
  /// A batch has any number of dimensions in place of its rows. A row may be left out.
  enum class Kind { kMatrix, kBatch, kRow };

  const char* name;
  Extent rows, cols;
  Kind kind = Kind::kMatrix;
  int fan_in = -1;  ///< Of a weight: the dimension that it is summed over.
};

struct Operator {
  Type type = Type::kF32;
  std::vector<Shape> inputs;
  size_t scalars = 0;
  Shape output;
  Formula formula;  ///< Empty if no plan can be guarded.
  Run reference;
  std::vector<Plan> plans;  ///< In order of preference.
};

}  // namespace lora::runtime
