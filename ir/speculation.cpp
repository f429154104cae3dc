#include "ir/speculation.hpp"

#include "ir/support.hpp"

namespace lora::ir {

Gain deviation_gain(const Matmul& matmul) {
  Gain gain = matmul.gain;
  gain.constant *= kRoundingError * std::sqrt(static_cast<float>(matmul.estimate.value().interval));
  return gain;
}

Seed seed_of(const Program& program, const Matmul& matmul, std::string to, Interval rows,
             Interval cols) {
  const std::vector<std::string>& inputs = matmul.gain.over;
  const auto interval = static_cast<float>(matmul.estimate.value().interval);
  return {std::move(to),
          std::move(rows),
          std::move(cols),
          program.tensor(inputs.front()).cols,
          {std::sqrt(kUnseenTerms / interval), inputs}};
}

Matrix evaluate(const Seed& seed, GlobalMemory& memory, const Bindings& bindings) {
  const auto mean_squares = [&](const Matrix& lines, const Interval& interval) {
    std::vector<float> all;
    const int64_t first = interval.start.evaluate(bindings);
    for (int64_t line = first; line < first + interval.extent; ++line) {
      float sum = 0;
      for (int64_t k = 0; k < lines.cols && line < lines.rows; ++k)
        sum += lines(line, k) * lines(line, k);
      all.push_back(sum / static_cast<float>(lines.cols));
    }
    return all;
  };
  const std::vector<float> rows = mean_squares(memory.read(seed.gain.times.front()), seed.rows);
  const std::vector<float> cols =
      mean_squares(transposed(memory.read(seed.gain.times.back())), seed.cols);
  const float gain = memory.factor(seed.gain);
  const auto length = static_cast<float>(seed.length.evaluate(bindings));
  Matrix squares(seed.rows.extent, seed.cols.extent);
  for (size_t index = 0; index < squares.values.size(); ++index)
    squares.values[index] =
        length * gain * rows[index / cols.size()] * gain * cols[index % cols.size()];
  return squares;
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
