#include "transforms/narrow_with_tails.hpp"

#include "transforms/pieces.hpp"
#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

const About NarrowWithTails::about{
    .name = "narrow_with_tails",
    .parameters = {"op"},
    .summary = "Takes TF32 products in f16, and follows the library on a short one.",
    .needs = "A matmul of f32 operands in TF32 mode that is not lowered, with a short product.",
    .appeal = 0.6,
    .relieves = {Bottleneck::kTensorPipe},
};

std::vector<NarrowWithTails> NarrowWithTails::candidates(const Program& program) {
  std::vector<NarrowWithTails> found;
  for (const std::string& each : matmuls_of_f32(program, Type::kTf32)) {
    if (has_short_product(program, each)) found.push_back({each});
  }
  return found;
}

void NarrowWithTails::apply(Program& program) const {
  const Type precision = unlowered<Matmul>(program, op, "a matmul").precision;
  require(precision == Type::kTf32, "{} is taken in {}, not tf32", op, name(precision));
  require(has_short_product(program, op), "{} has no short product", op);
  multiply_pieces(program, op, {.type = Type::kF16, .short_tails = true});
  allow_rounding(program);
}

}  // namespace lora::transforms
