#include "transforms/align_operands.hpp"

#include "ir/dataflow.hpp"
#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

namespace {

/// Calls `visit` with the name of each unaligned operand.
template <class M, class Visit>
void for_each_unaligned(const Program& program, M& matmul, bool short_too, Visit visit) {
  for (auto& term : matmul.terms) {
    if (!short_too && program.tensor(term.lhs).cols.constant()) continue;
    for (auto* operand : {&term.lhs, &term.rhs}) {
      const Tensor& tensor = program.tensor(*operand);
      if (known_alignment(program, tensor) * bytes(tensor.type) < kMaxAccessBytes) visit(*operand);
    }
  }
}

int count_unaligned(const Program& program, const Matmul& matmul, bool short_too) {
  int count = 0;
  for_each_unaligned(program, matmul, short_too, [&](const std::string&) { ++count; });
  return count;
}

/// Other products may have padded it already.
std::string padded_copy(Program& program, const std::string& source, const std::string& reader) {
  const std::string name = "pad_" + source;
  if (const Op* known = find_named(program.ops, name)) {
    const auto at = [&](const Op& op) {
      return program.ops.begin() + static_cast<ptrdiff_t>(position(program, op));
    };
    const auto first = at(program.op(reader));
    if (at(*known) > first) std::rotate(first, at(*known), at(*known) + 1);
    return writes(program.op(name)).front();
  }
  const Tensor& whole = program.tensor(source);
  std::string padded = program.declare(
      {source + "_padded", whole.type, whole.rows, round_up(whole.cols, kPieceAlignment)});
  insert_before(program, reader, {name, Split{source, {{padded, Split::Part::kHead}}}});
  return padded;
}

}  // namespace

const About AlignOperands::about{
    .name = "align_operands",
    .parameters = {"op", "products"},
    .summary = "Pads a product's unaligned operands; `products` is long or all.",
    .needs =
        "A matmul of 16-bit tensors that is not lowered, with an operand whose rows are not "
        "aligned.",
    .appeal = 0.6,
};

std::vector<AlignOperands> AlignOperands::candidates(const Program& program) {
  std::vector<AlignOperands> found;
  for (const Op& each : program.ops) {
    const auto* matmul = unlowered<Matmul>(&each);
    if (matmul == nullptr || !program.narrow()) continue;
    const int in_long_sums = count_unaligned(program, *matmul, false);
    if (in_long_sums > 0) found.push_back({each.name, "long"});
    if (count_unaligned(program, *matmul, true) > in_long_sums) found.push_back({each.name, "all"});
  }
  return found;
}

void AlignOperands::apply(Program& program) const {
  require(products == "long" || products == "all", "products is long or all, not {}", products);
  require(program.narrow(), "the splits of f32 tensors align their own pieces");
  Matmul matmul = unlowered<Matmul>(program, op, "a matmul");
  require(count_unaligned(program, matmul, products == "all") > 0, "the operands of {} are aligned",
          op);
  for_each_unaligned(program, matmul, products == "all", [&](std::string& operand) {
    Tensor aligned = program.tensor(operand);
    const bool transposed = is_transposed(program, operand);
    const std::string source = transposed ? aligned.window.value().parent : operand;
    aligned.name += "_aligned";
    aligned.window = {.parent = padded_copy(program, source, op), .transposed = transposed};
    const Tensor* known = find_named(program.tensors, aligned.name);
    operand = known != nullptr ? known->name : program.declare(std::move(aligned));
  });
  program.op(op).node = std::move(matmul);
}

}  // namespace lora::transforms
