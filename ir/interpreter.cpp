#include "ir/interpreter.hpp"

#include "ir/support.hpp"

namespace lora::ir {
namespace {

Bindings bind_sizes(const Program& program, const Inputs& inputs) {
  Bindings sizes;
  for (const std::string& name : program.inputs) {
    require(inputs.contains(name), "the input {} is missing", name);
    const auto bind = [&](const Expr& size, int64_t actual) {
      if (!size.constant()) sizes.emplace(size.text(), actual);
      require(size.evaluate(sizes) == actual, "{} has {} where {} is {}", name, actual, size,
              size.evaluate(sizes));
    };
    bind(program.tensor(name).rows, inputs.at(name).rows);
    bind(program.tensor(name).cols, inputs.at(name).cols);
  }
  return sizes;
}

/// `lhs + sign * rhs`, in the shape of `rhs`.
Matrix combine(const Matrix& lhs, float sign, Matrix rhs) {
  for (int64_t row = 0; row < rhs.rows; ++row) {
    for (int64_t col = 0; col < rhs.cols; ++col) {
      rhs(row, col) = lhs(row, col) + sign * rhs(row, col);
    }
  }
  return rhs;
}

void run(const Matmul& matmul, const Program& program, GlobalMemory& memory) {
  const Tensor& result = program.tensor(matmul.result);
  Matrix sum(result.rows.evaluate(memory.sizes()), result.cols.evaluate(memory.sizes()));
  for (const Matmul::Term& term : matmul.terms) {
    const Matrix lhs = rounded(matmul.precision, memory.read(term.lhs));
    const Matrix rhs = rounded(matmul.precision, memory.read(term.rhs));
    for (int64_t k = 0; k < lhs.cols; ++k) accumulate(*kFma, sum, lhs, rhs, k);
  }
  memory.write(result.name, matmul.addend ? combine(sum, 1, memory.read(*matmul.addend)) : sum);
}

void run(const Add& add, const Program& /*program*/, GlobalMemory& memory) {
  memory.write(add.result, combine(memory.read(add.lhs), 1, memory.read(add.rhs)));
}

void run(const Transpose& transpose, const Program& /*program*/, GlobalMemory& memory) {
  const Matrix source = memory.read(transpose.source);
  Matrix result(source.cols, source.rows);
  for (int64_t i = 0; i < source.rows; ++i) {
    for (int64_t j = 0; j < source.cols; ++j) result(j, i) = source(i, j);
  }
  memory.write(transpose.result, result);
}

void run(const Split& split, const Program& program, GlobalMemory& memory) {
  const Type type = program.tensor(split.pieces.front().tensor).type;
  const Matrix source = memory.read(split.source);
  const Matrix head = rounded(type, source);
  const Matrix tail = rounded(type, combine(source, -1, head));
  for (const auto& [tensor, part] : split.pieces) {
    memory.write(tensor, part == Split::Part::kHead ? head : tail);
  }
}

void run(const Kernel& kernel, const Program& /*program*/, GlobalMemory& memory) {
  interpret(kernel, memory);
}

}  // namespace

Matrix interpret(const Program& program, const Inputs& inputs) {
  GlobalMemory memory(program, bind_sizes(program, inputs));
  for (const std::string& name : program.inputs) memory.write(name, inputs.at(name));
  for (const Op& op : program.ops) {
    match(op.node, [&](const auto& node) { run(node, program, memory); });
  }
  return memory.read(program.output);
}

}  // namespace lora::ir
