#include "transforms/speculate.hpp"

#include "ir/dataflow.hpp"
#include "ir/portable/order.hpp"
#include "transforms/pieces.hpp"
#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

namespace {

/// A short product is cheaper to compute twice than to store and to load twice.
void absorb_addend(const Program& program, Matmul& matmul) {
  const Matmul* product = matmul.addend ? absorbable_product(program, *matmul.addend) : nullptr;
  if (product == nullptr || product->terms.size() > 1 || product->precision != Type::kF32) return;
  matmul.added = product->terms.front();
  matmul.addend.reset();
}

}  // namespace

const About Speculate::about{
    .name = "speculate",
    .parameters = {"op", "interval"},
    .summary = "Guesses a product on tensor cores, and repairs the outputs that are in doubt.",
    .needs = "The output, as one f32 product of inputs, and an interval of 32 or 64 terms.",
    .appeal = 0.8,
    .relieves = {Bottleneck::kFmaPipe},
};

std::vector<Speculate> Speculate::candidates(const Program& program) {
  std::vector<Speculate> found;
  for (const std::string& each : products_of_inputs(program, Type::kF32)) {
    if (each != program.output || program.rounds_freely()) continue;
    for (const int terms : {Order::kTile, Order::kTile / 2}) found.push_back({each, terms});
  }
  return found;
}

void Speculate::apply(Program& program) const {
  absorb_addend(program, product_of_inputs(program, op, Type::kF32));
  require(op == program.output, "the tolerance is known only for the output, {}", program.output);
  require(interval == Order::kTile || interval == Order::kTile / 2,
          "the estimate holds for {} or {} terms, not {}", Order::kTile / 2, Order::kTile,
          interval);
  multiply_pieces(program, op,
                  {.type = Type::kF16, .pairings = three_products(), .in_library_order = true});
  scale_pieces(program, op, Fit::kHalves);
  guard(program).speculates = true;

  const Tensor result = program.tensor(op);
  auto& repair = std::get<Matmul>(program.op(op).node);
  Matmul guess = repair;
  guess.result =
      program.declare({op + "_guess", result.type, result.rows, result.cols, Window{op}});
  guess.estimate = {program.declare({op + "_risk", Type::kBf16, result.rows,
                                     round_up(result.cols, kPieceAlignment)}),
                    interval};

  const auto& [lhs, rhs, weight] = guess.terms.front();
  repair.terms = {{piece_beside(program, lhs, Split::Part::kWhole, false),
                   piece_beside(program, rhs, Split::Part::kWhole, true)}};
  repair.precision = Type::kF32;
  repair.gain = {};
  repair.repair = {guess.result, guess.estimate->risk};
  insert_before(program, op, {guess.result, guess});
  remove_dead_code(program);
}

}  // namespace lora::transforms
