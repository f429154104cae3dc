#include "transforms/round_operands.hpp"

#include "transforms/pieces.hpp"
#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

const About RoundOperands::about{
    .name = "round_operands",
    .parameters = {"op"},
    .summary = "Rounds and aligns a TF32 product's operands, keeping the library's bits.",
    .needs = "One product of inputs in TF32 mode that is not lowered.",
    .appeal = 0.5,
};

std::vector<RoundOperands> RoundOperands::candidates(const Program& program) {
  std::vector<RoundOperands> found;
  for (const std::string& each : products_of_inputs(program, Type::kTf32)) found.push_back({each});
  return found;
}

void RoundOperands::apply(Program& program) const {
  product_of_inputs(program, op, Type::kTf32);
  multiply_pieces(program, op,
                  {.type = Type::kTf32, .rhs_by_columns = true, .in_library_order = true});
}

}  // namespace lora::transforms
