#include "ir/matrix.hpp"

#include <bit>
#include <cmath>

namespace lora::ir {
namespace {

float toward_zero(double value) {
  constexpr uint64_t kBitsBeyondFloat = (uint64_t{1} << 29) - 1;
  return static_cast<float>(
      std::bit_cast<double>(std::bit_cast<uint64_t>(value) & ~kBitsBeyondFloat));
}

}  // namespace

Matrix transposed(const Matrix& matrix) {
  Matrix result(matrix.cols, matrix.rows);
  for (int64_t i = 0; i < matrix.rows; ++i) {
    for (int64_t j = 0; j < matrix.cols; ++j) result(j, i) = matrix(i, j);
  }
  return result;
}

Matrix rounded(Type type, Matrix matrix) {
  for (float& value : matrix.values) value = round_to(type, value);
  return matrix;
}

void accumulate(const Instruction& instruction, Matrix& sum, const Matrix& lhs, const Matrix& rhs,
                int64_t first) {
  for (int64_t row = 0; row < sum.rows; ++row) {
    for (int64_t col = 0; col < sum.cols; ++col) {
      if (!instruction.on_tensor_cores()) {
        sum(row, col) = std::fma(lhs(row, first), rhs(first, col), sum(row, col));
        continue;
      }
      double exact = sum(row, col);
      for (int64_t k = first; k < first + instruction.k; ++k) {
        exact += static_cast<double>(lhs(row, k)) * rhs(k, col);
      }
      sum(row, col) = toward_zero(exact);  // Sums of integers are exact at the sizes interpreted.
    }
  }
}

}  // namespace lora::ir
