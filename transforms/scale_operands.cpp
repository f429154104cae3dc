#include "transforms/scale_operands.hpp"

#include "transforms/pieces.hpp"
#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

const About ScaleOperands::about{
    .name = "scale_operands",
    .parameters = {"op"},
    .summary = "Scales the operands into the range of f16.",
    .needs = "A product of f16 pieces of two inputs, whose splits are not lowered.",
    .appeal = 0.6,
};

std::vector<ScaleOperands> ScaleOperands::candidates(const Program& program) {
  std::vector<ScaleOperands> found;
  for (const Op& each : program.ops) {
    const auto* matmul = unlowered<Matmul>(&each);
    if (program.guardable && matmul != nullptr && matmul->precision == Type::kF16 &&
        matmul->gain == Gain{})
      found.push_back({each.name});
  }
  return found;
}

void ScaleOperands::apply(Program& program) const {
  const Type precision = unlowered<Matmul>(program, op, "a matmul").precision;
  require(precision == Type::kF16, "{} is taken in {}, not f16", op, name(precision));
  scale_pieces(program, op, Fit::kHalves);
}

}  // namespace lora::transforms
