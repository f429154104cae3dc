#pragma once

#include <cstdint>
#include <vector>

#include "ir/instruction.hpp"

namespace lora::ir {

/// Values on the CPU. Every element type is held, already rounded, in a float.
struct Matrix {
  Matrix() = default;
  Matrix(int64_t row_count, int64_t col_count)
      : rows(row_count), cols(col_count), values(static_cast<size_t>(rows * cols)) {}

  float& operator()(int64_t row, int64_t col) { return values[index(row, col)]; }
  float operator()(int64_t row, int64_t col) const { return values[index(row, col)]; }
  size_t index(int64_t row, int64_t col) const { return static_cast<size_t>(row * cols + col); }
  bool operator==(const Matrix&) const = default;

  int64_t rows = 0, cols = 0;
  std::vector<float> values;
};

Matrix transposed(const Matrix& matrix);
Matrix rounded(Type type, Matrix matrix);

/// Adds to `sum` what one issue of `instruction` adds: the product of `lhs` and `rhs` over
/// `instruction.k` steps from `first`. An FMA rounds to nearest; tensor cores truncate.
void accumulate(const Instruction& instruction, Matrix& sum, const Matrix& lhs, const Matrix& rhs,
                int64_t first);

}  // namespace lora::ir
