#include "transforms/narrow_cross_terms.hpp"

#include "transforms/pieces.hpp"
#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

const About NarrowCrossTerms::about{
    .name = "narrow_cross_terms",
    .parameters = {"op"},
    .summary = "Replaces an f32 product by one in f16, with its cross terms in i8.",
    .needs = "One f32 product of inputs that is not lowered.",
    .appeal = 0.3,
    .relieves = {Bottleneck::kTensorPipe},
};

std::vector<NarrowCrossTerms> NarrowCrossTerms::candidates(const Program& program) {
  std::vector<NarrowCrossTerms> found;
  for (const std::string& each : products_of_inputs(program, Type::kF32)) found.push_back({each});
  return found;
}

void NarrowCrossTerms::apply(Program& program) const {
  using enum Split::Part;
  product_of_inputs(program, op, Type::kF32);
  multiply_pieces(program, op, {.type = Type::kF16});
  scale_pieces(program, op, Fit::kCrossTerms);
  allow_rounding(program);

  auto& heads = std::get<Matmul>(program.op(op).node);
  const auto [lhs, rhs, weight] = heads.terms.front();
  const Tensor result = program.tensor(heads.result);
  Matmul cross = heads;
  cross.result =
      program.declare({op + "_cross", result.type, result.rows, result.cols, Window{result.name}});
  cross.terms = {
      {piece_beside(program, lhs, kRest, false), piece_beside(program, rhs, kCoarse, true)},
      {piece_beside(program, lhs, kCoarse, false), piece_beside(program, rhs, kRest, true)}};
  cross.precision = Type::kI8;
  cross.gain.constant /= kHalvesPerUnit;
  heads.addend = cross.result;
  insert_before(program, op, {cross.result, cross});
}

}  // namespace lora::transforms
