#include "ir/verifier.hpp"

#include "ir/dataflow.hpp"
#include "ir/library_order.hpp"
#include "ir/support.hpp"

namespace lora::ir {
namespace {

bool same_shape(const Tensor& a, const Tensor& b) { return a.rows == b.rows && a.cols == b.cols; }

bool covers(const Expr& padded, const Expr& size, const std::string& order = "") {
  return padded == size || padded == round_up(size, kPieceAlignment) ||
         (!order.empty() && padded == ordered_length(order));
}

void verify_operand(const Program& program, const std::string& operand, const std::string& result) {
  const Tensor& ours = program.tensor(operand);
  const Tensor& theirs = program.tensor(result);
  require((ours.repeated || ours.rows == theirs.rows) && ours.cols == theirs.cols,
          "{} does not have the shape of {}", operand, result);
}

void verify_node(const Matmul& matmul, const Program& program) {
  const Tensor& result = program.tensor(matmul.result);
  require(!matmul.terms.empty(), "{} has no product", result.name);
  std::vector<Matmul::Term> terms = matmul.terms;
  if (matmul.added) terms.push_back(*matmul.added);
  for (const Matmul::Term& term : terms) {
    const Tensor& lhs = program.tensor(term.lhs);
    const Tensor& rhs = program.tensor(term.rhs);
    require(lhs.cols == rhs.rows && lhs.rows == result.rows && covers(rhs.cols, result.cols),
            "{} @ {} does not have the shape of {}", lhs.name, rhs.name, result.name);
    require(lhs.type == rhs.type && (lhs.type == matmul.precision || lhs.type == Type::kF32),
            "{} @ {} cannot be taken in {}", lhs.name, rhs.name, name(matmul.precision));
  }
  if (matmul.addend) verify_operand(program, *matmul.addend, result.name);
  require(matmul.parts == result.layers, "{} does not have a layer for each part", result.name);
}

void verify_node(const Add& add, const Program& program) {
  for (const std::string& operand : {add.lhs, add.rhs})
    verify_operand(program, operand, add.result);
}

void verify_node(const Scaling& scaling, const Program& program) {
  verify_operand(program, scaling.source, scaling.result);
}

void verify_node(const Total& total, const Program& program) {
  verify_operand(program, total.source, total.result);
  if (total.addend) verify_operand(program, *total.addend, total.result);
}

void verify_node(const Transpose& transpose, const Program& program) {
  const Tensor& source = program.tensor(transpose.source);
  const Tensor& result = program.tensor(transpose.result);
  require(source.rows == result.cols && source.cols == result.rows,
          "{} does not have the shape of {} transposed", result.name, source.name);
}

void verify_node(const Split& split, const Program& program) {
  const Tensor& source = program.tensor(split.source);
  require(!split.pieces.empty(), "the split of {} has no piece", source.name);
  const Tensor& first = program.tensor(split.pieces.front().tensor);
  for (const Split::Piece& each : split.pieces) {
    const Tensor& piece = program.tensor(each.tensor);
    const Type type = each.part < Split::Part::kWhole    ? first.type
                      : each.part == Split::Part::kWhole ? source.type
                                                         : Type::kI8;
    require(same_shape(piece, first) && piece.type == type &&
                covers(piece.rows, source.rows, split.order) &&
                covers(piece.cols, source.cols, split.order),
            "{} does not fit the split of {}", piece.name, source.name);
  }
}

void verify_definitions(const Program& program) {
  std::vector<std::string> defined = program.inputs;
  const auto is_defined = [&](const std::string& tensor) {
    return any_of(defined, [&](const std::string& part) {
      return lies_in(program, part, tensor) || lies_in(program, tensor, part);
    });
  };
  for (const Op& op : program.ops) {
    require(&program.op(op.name) == &op, "two operations are named {}", op.name);
    for (const std::string& tensor : reads(op)) {
      require(is_defined(tensor), "{} reads {} before it is written", op.name, tensor);
    }
    for (const std::string& tensor : writes(op)) {
      require(!contains(defined, tensor), "{} overwrites {}", op.name, tensor);
      defined.push_back(tensor);
    }
  }
  require(contains(defined, program.output), "nothing writes {}", program.output);
}

}  // namespace

void verify(const Program& program, const Target& target, const Program* verified) {
  verify_definitions(program);
  const bool same_tensors = verified != nullptr && verified->tensors == program.tensors;
  require(!program.speculates() || !program.rounds_freely(),
          "a speculative program must keep the library's rounding elsewhere");
  require(program.guardable || !program.guard,
          "the guard does not serve this operator at these sizes");
  for (const Op& op : program.ops) {
    if (same_tensors && has_kernel(*verified, op)) continue;
    match(
        op.node, [&](const Kernel& kernel) { verify(kernel, program, target); },
        [&](const auto& node) { verify_node(node, program); });
  }
}

}  // namespace lora::ir
