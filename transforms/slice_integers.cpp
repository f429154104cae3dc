#include "transforms/slice_integers.hpp"

#include "transforms/pieces.hpp"
#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

const About SliceIntegers::about{
    .name = "slice_integers",
    .parameters = {"op"},
    .summary = "Replaces an f32 product by six of 8-bit slices.",
    .needs = "One f32 product of inputs that is not lowered.",
    .appeal = 0.25,
};

std::vector<SliceIntegers> SliceIntegers::candidates(const Program& program) {
  std::vector<SliceIntegers> found;
  for (const std::string& each : products_of_inputs(program, Type::kF32)) found.push_back({each});
  return found;
}

void SliceIntegers::apply(Program& program) const {
  using enum Split::Part;
  product_of_inputs(program, op, Type::kF32);
  multiply_pieces(program, op,
                  {.type = Type::kI8,
                   .pairings = {{kHead, kHead},
                                {kHead, kMiddle},
                                {kMiddle, kHead},
                                {kHead, kTail},
                                {kMiddle, kMiddle},
                                {kTail, kHead}},
                   .rhs_by_columns = true});
  scale_pieces(program, op, Fit::kSlices);
  allow_rounding(program);
}

}  // namespace lora::transforms
