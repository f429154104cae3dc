#include "transforms/concatenate_terms.hpp"

#include "ir/dataflow.hpp"
#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

namespace {

bool has_even_terms(const Matmul& matmul) {
  return matmul.order.empty() && !is_integer(matmul.precision);
}

/// Has the split that makes `piece` write it at `window`: instead, or as well if it is placed.
void place(Program& program, const std::string& piece, const Window& window) {
  const Op* producer = absorbable_producer(program, piece);
  if (unlowered<Split>(producer) == nullptr) {
    refuse("{} does not come from a split that is not yet lowered", piece);
  }
  if (program.tensor(piece).window) {
    auto& pieces = std::get<Split>(program.op(producer->name).node).pieces;
    Split::Piece copy = *std::find_if(pieces.begin(), pieces.end(), [&](const Split::Piece& each) {
      return each.tensor == piece;
    });
    copy.tensor = program.declare(program.tensor(piece));
    program.tensor(copy.tensor).window = window;
    pieces.push_back(std::move(copy));
  } else {
    program.tensor(piece).window = window;
  }
}

}  // namespace

const About ConcatenateTerms::about{
    .name = "concatenate_terms",
    .parameters = {"op"},
    .summary = "Makes a sum of products one longer product.",
    .needs = "Several products, all of pieces whose splits are not lowered.",
    .appeal = 0.7,
};

std::vector<ConcatenateTerms> ConcatenateTerms::candidates(const Program& program) {
  std::vector<ConcatenateTerms> found;
  for (const Op& each : program.ops) {
    const auto* matmul = unlowered<Matmul>(&each);
    if (program.guardable && matmul != nullptr && matmul->terms.size() > 1 &&
        has_even_terms(*matmul) && program.tensor(matmul->terms.front().lhs).type != Type::kF32) {
      found.push_back({each.name});
    }
  }
  return found;
}

void ConcatenateTerms::apply(Program& program) const {
  auto& matmul = unlowered<Matmul>(program, op, "a matmul");
  require(matmul.terms.size() > 1, "{} has only one product", op);
  require(has_even_terms(matmul),
          "the products of {} differ in weight, or are summed in the library's order", op);

  Expr length = 0;
  for (const Matmul::Term& term : matmul.terms) length = length + program.tensor(term.lhs).cols;
  const Tensor first_lhs = program.tensor(matmul.terms.front().lhs);
  const Tensor first_rhs = program.tensor(matmul.terms.front().rhs);
  const std::string lhs = program.declare({op + "_lhs", first_lhs.type, first_lhs.rows, length});
  const std::string rhs = program.declare({op + "_rhs", first_rhs.type, length, first_rhs.cols});

  Expr offset = 0;
  for (const Matmul::Term& term : matmul.terms) {
    place(program, term.lhs, {lhs, 0, offset});
    place(program, term.rhs, {rhs, offset, 0});
    offset = offset + program.tensor(term.lhs).cols;
  }
  matmul.terms = {{lhs, rhs}};
}

}  // namespace lora::transforms
