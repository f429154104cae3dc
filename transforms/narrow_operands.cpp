#include "transforms/narrow_operands.hpp"

#include "transforms/pieces.hpp"
#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

const About NarrowOperands::about{
    .name = "narrow_operands",
    .parameters = {"op"},
    .summary = "Takes a TF32 product in f16, which has the same precision.",
    .needs = "A matmul of f32 operands in TF32 mode that is not lowered.",
    .appeal = 0.6,
    .relieves = {Bottleneck::kTensorPipe},
};

std::vector<NarrowOperands> NarrowOperands::candidates(const Program& program) {
  std::vector<NarrowOperands> found;
  for (const std::string& each : matmuls_of_f32(program, Type::kTf32)) {
    // There narrow_with_tails is as fast, and serves more sizes.
    if (!has_short_product(program, each)) found.push_back({each});
  }
  return found;
}

void NarrowOperands::apply(Program& program) const {
  const Type precision = unlowered<Matmul>(program, op, "a matmul").precision;
  require(precision == Type::kTf32, "{} is taken in {}, not tf32", op, name(precision));
  multiply_pieces(program, op, {Type::kF16});
  allow_rounding(program);
}

}  // namespace lora::transforms
