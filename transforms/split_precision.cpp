#include "transforms/split_precision.hpp"

#include "transforms/pieces.hpp"
#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

const About SplitPrecision::about{
    .name = "split_precision",
    .parameters = {"op", "type"},
    .summary = "Replaces an f32 product by three in tf32, bf16 or f16.",
    .needs = "A matmul in f32 that is not lowered.",
    .appeal = 0.6,
    .relieves = {Bottleneck::kFmaPipe},
};

std::vector<SplitPrecision> SplitPrecision::candidates(const Program& program) {
  std::vector<SplitPrecision> found;
  for (const std::string& each : matmuls_of_f32(program, Type::kF32)) {
    for (const Type narrow : {Type::kF16, Type::kBf16, Type::kTf32}) {
      found.push_back({each, std::string(name(narrow))});
    }
  }
  return found;
}

void SplitPrecision::apply(Program& program) const {
  const Type precision = unlowered<Matmul>(program, op, "a matmul").precision;
  require(precision == Type::kF32, "{} is taken in {}, not f32", op, name(precision));
  const Type narrow = parse_type(type);
  require(narrow != Type::kF32, "the pieces must be narrower than f32");
  require(!is_integer(narrow), "integers are for slice_integers");
  multiply_pieces(program, op, {narrow, three_products()});
  allow_rounding(program);
}

}  // namespace lora::transforms
