#include "ir/speculation.hpp"

#include "ir/support.hpp"

namespace lora::ir {

Gain deviation_gain(const Matmul& matmul) {
  Gain gain = matmul.gain;
  gain.constant *= kRoundingError * std::sqrt(static_cast<float>(matmul.estimate.value().interval));
  return gain;
}

bool Selection::has(int64_t row, int64_t col) const {
  return is_doubtful(risks(row, col)) || distance_to_audit(static_cast<unsigned>(top + row),
                                                           static_cast<unsigned>(left + col)) == 0;
}

Matrix Selection::merge(const Matrix& selected, Matrix others) const {
  for (int64_t row = 0; row < others.rows; ++row) {
    for (int64_t col = 0; col < others.cols; ++col) {
      if (has(row, col)) others(row, col) = selected(row, col);
    }
  }
  return others;
}

void Selection::audit(const Matrix& exact, const Matrix& guess) const {
  for (int64_t row = 0; row < guess.rows; ++row) {
    for (int64_t col = 0; col < guess.cols; ++col) {
      if (!has(row, col)) continue;
      const float deviations = surprise(guess(row, col), risks(row, col), exact(row, col));
      require(!(deviations > kMaxSurprise), "a guess is {:.1f} deviations from the truth",
              deviations);
    }
  }
}

}  // namespace lora::ir
