#include "ir/interpreter.hpp"

#include "ir/speculation.hpp"
#include "ir/support.hpp"

namespace lora::ir {
namespace {

/// `function` of each element of `lhs` and of `rhs`, in the shape of `rhs`.
template <class Function>
Matrix zip(const Matrix& lhs, Matrix rhs, Function function) {
  for (int64_t row = 0; row < rhs.rows; ++row) {
    for (int64_t col = 0; col < rhs.cols; ++col)
      rhs(row, col) = function(lhs(row, col), rhs(row, col));
  }
  return rhs;
}

Matrix plus(const Matrix& lhs, Matrix rhs) { return zip(lhs, std::move(rhs), std::plus()); }

/// The tensor may be a row that stands for every row.
Matrix plus(const std::string& tensor, Matrix sum, GlobalMemory& memory) {
  const View all{tensor, {0, static_cast<int>(sum.rows)}, {0, static_cast<int>(sum.cols)}};
  return plus(memory.read(all, memory.sizes()), std::move(sum));
}

Matrix times(Matrix matrix, float factor) {
  for (float& value : matrix.values) value *= factor;
  return matrix;
}

class MatmulInterpreter {
 public:
  MatmulInterpreter(const Matmul& matmul, const Program& program, GlobalMemory& memory, int part)
      : part_(part),
        matmul_(matmul),
        program_(program),
        memory_(memory),
        zeros_(memory.whole(matmul.result).rows.extent, memory.whole(matmul.result).cols.extent),
        squares_(zeros_) {}

  void run() {
    Matrix result =
        memory_.gained(matmul_.order.empty() ? sum_by_term() : sum_by_position(), matmul_.gain);
    if (matmul_.addend) result = plus(*matmul_.addend, result, memory_);
    if (matmul_.added) result = plus(add_term(zeros_, *matmul_.added, Type::kF32), result);
    if (matmul_.estimate) {
      const float gain = memory_.factor(deviation_gain(matmul_));
      const Matrix risks = zip(result, squares_, [&](float value, float squares) {
        return risk(value, std::sqrt(squares) * gain);
      });
      memory_.write(matmul_.estimate->risk, risks);
    }
    if (matmul_.repair) {
      const Selection selection{memory_.read(matmul_.repair->risk)};
      const Matrix guess = memory_.read(matmul_.repair->guess);
      selection.audit(result, guess);
      result = selection.merge(result, guess);
    }
    memory_.write(matmul_.result, result, part_);
  }

 private:
  /// As the library does it, where the left operand is an input.
  Matrix add_term(Matrix sum, const Matmul::Term& term, Type precision) const {
    const bool of_input = contains(program_.inputs, term.lhs);
    if (of_input && !memory_.order(term.lhs).rounds) precision = Type::kF32;
    const auto slice =
        static_cast<float>(program_.tensor(term.lhs).slice + program_.tensor(term.rhs).slice);
    const Matrix lhs =
        times(rounded(precision, memory_.read(term.lhs)), std::pow(kSliceBase, -slice));
    const Matrix rhs = rounded(precision, memory_.read(term.rhs));
    Matrix total = zeros_;
    const int64_t stretch =
        stretch_of(program_.tensor(term.lhs).cols, matmul_.parts).evaluate(memory_.sizes());
    for (int64_t k = part_ * stretch; k < std::min(lhs.cols, (part_ + 1) * stretch); ++k) {
      if (of_input && k > 0 && k % memory_.order(term.lhs).chain == 0)
        total = plus(total, std::exchange(sum, zeros_));
      accumulate(*kFma, sum, lhs, rhs, k);
    }
    return plus(total, sum);
  }

  Matrix sum_by_term() const {
    Matrix sum = zeros_;
    for (const Matmul::Term& term : matmul_.terms) {
      if (term.weight != Gain{})
        sum = plus(sum, memory_.gained(add_term(zeros_, term, matmul_.precision), term.weight));
    }
    for (const Matmul::Term& term : matmul_.terms) {
      if (term.weight == Gain{}) sum = add_term(sum, term, matmul_.precision);
    }
    return sum;
  }

  Matrix sum_by_position() {
    std::vector<std::pair<Matrix, Matrix>> operands;
    for (const Matmul::Term& term : matmul_.terms)
      operands.emplace_back(memory_.read(term.lhs), memory_.read(term.rhs));
    const Order& order = memory_.order(matmul_.order);
    if (matmul_.estimate) {
      const View all = memory_.whole(matmul_.result);
      squares_ =
          evaluate(seed_of(program_, matmul_, "", all.rows, all.cols), memory_, memory_.sizes());
    }
    Matrix total = zeros_;
    Matrix sum = zeros_;
    Matrix partial = zeros_;
    for (int done = 1; done <= order.tiles * Order::kTile; ++done) {
      for (const auto& [lhs, rhs] : operands)
        accumulate(*kFma, matmul_.estimate ? partial : sum, lhs, rhs, done - 1);
      if (matmul_.estimate && done % matmul_.estimate->interval == 0) {
        sum = plus(sum, partial);
        squares_ = zip(squares_, plus(sum, std::exchange(partial, zeros_)),
                       [](float squares, float ahead) { return squares + ahead * ahead; });
      }
      if (done % (order.chain_tiles * Order::kTile) == 0)
        total = plus(total, std::exchange(sum, zeros_));
    }
    return plus(total, sum);
  }

  int part_;
  const Matmul& matmul_;
  const Program& program_;
  GlobalMemory& memory_;
  Matrix zeros_, squares_;
};

void run(const Matmul& matmul, const Program& program, GlobalMemory& memory) {
  for (int part = 0; part < matmul.parts; ++part)
    MatmulInterpreter(matmul, program, memory, part).run();
}

void run(const Add& add, const Program& /*program*/, GlobalMemory& memory) {
  memory.write(add.result, plus(add.rhs, memory.read(add.lhs), memory));
}

void run(const Scaling& scaling, const Program& /*program*/, GlobalMemory& memory) {
  memory.write(scaling.result, memory.gained(memory.read(scaling.source), scaling.gain));
}

void run(const Total& total, const Program& program, GlobalMemory& memory) {
  Matrix sum = memory.read(total.source);
  for (int layer = 1; layer < program.tensor(total.source).layers; ++layer)
    sum = plus(sum, memory.read(total.source, layer));
  memory.write(total.result, total.addend ? plus(*total.addend, sum, memory) : sum);
}

void run(const Transpose& transpose, const Program& /*program*/, GlobalMemory& memory) {
  memory.write(transpose.result, transposed(memory.read(transpose.source)));
}

void run(const Split& split, const Program& program, GlobalMemory& memory) {
  const Tensor& first = program.tensor(split.pieces.front().tensor);
  const View tile = memory.whole(first.name);
  const Matrix whole =
      memory.read(source_view(program, split, tile.rows, tile.cols), memory.sizes());
  const auto leftover = [&](const Matrix& value) {
    return times(zip(value, rounded(first.type, value), std::minus()),
                 is_integer(first.type) ? kSliceBase : 1);
  };
  const Matrix head = memory.gained(whole, split.gain);
  const Matrix middle = is_integer(first.type) ? leftover(head) : head;
  const std::array parts{head,  middle, times(leftover(middle), memory.factor(split.tail_gain())),
                         whole, head,   times(leftover(head), kSliceBase * kHalvesPerUnit)};
  for (const auto& [tensor, part] : split.pieces) {
    memory.write(tensor, parts.at(static_cast<size_t>(part)));
  }
}

void run(const Kernel& kernel, const Program& /*program*/, GlobalMemory& memory) {
  interpret(kernel, memory);
}

}  // namespace

Matrix interpret(const Program& program, const Inputs& inputs, const Orders& orders) {
  GlobalMemory memory(program, inputs, orders);
  for (const Op& op : program.ops) {
    match(op.node, [&](const auto& node) { run(node, program, memory); });
  }
  return memory.read(program.output);
}

}  // namespace lora::ir
