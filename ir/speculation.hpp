// What both levels of the IR mean by an estimate, a selection and an audit.
#pragma once

#include "ir/global_memory.hpp"
#include "ir/portable/risk.hpp"

namespace lora::ir {

/// A look at the partial sum S, which has grown by P since the last, adds (S + P)^2 to a total.
/// This turns the root of that total into the standard deviation of the matmul's error.
Gain deviation_gain(const Matmul& matmul);

/// The start of that total, for a rectangle of the matmul's outputs.
Seed seed_of(const Program& program, const Matmul& matmul, std::string to, Interval rows,
             Interval cols);

Matrix evaluate(const Seed& seed, GlobalMemory& memory, const Bindings& bindings);

/// The elements to recompute, of a rectangle of outputs that starts at (`top`, `left`).
struct Selection {
  Matrix risks;
  int64_t top = 0, left = 0;

  bool has(int64_t row, int64_t col) const;

  /// `selected` where it has an element, and `others` elsewhere.
  Matrix merge(const Matrix& selected, Matrix others) const;

  /// Refuses a selected guess that is further from `exact` than its risk allows.
  void audit(const Matrix& exact, const Matrix& guess) const;
};

}  // namespace lora::ir
