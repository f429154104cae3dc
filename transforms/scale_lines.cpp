#include "transforms/scale_lines.hpp"

#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

namespace {

bool is_scaled_as_a_whole(const Matmul& matmul) {
  return is_integer(matmul.precision) && !matmul.gain.by_lines;
}

}  // namespace

const About ScaleLines::about{
    .name = "scale_lines",
    .parameters = {"op"},
    .summary = "Scales the operands of an integer product line by line.",
    .needs =
        "A product in i8 that is not lowered, nor its splits, nor any other product of their "
        "pieces.",
    .appeal = 0.4,
};

std::vector<ScaleLines> ScaleLines::candidates(const Program& program) {
  std::vector<ScaleLines> found;
  for (const Op& each : program.ops) {
    const auto* matmul = unlowered<Matmul>(&each);
    if (matmul != nullptr && is_scaled_as_a_whole(*matmul)) found.push_back({each.name});
  }
  return found;
}

void ScaleLines::apply(Program& program) const {
  const Matmul product = unlowered<Matmul>(program, op, "a matmul");
  require(is_scaled_as_a_whole(product),
          "{} is not a product of integers with one scale for each input", op);
  const std::vector<std::string>& inputs = product.gain.over;
  std::vector<std::string> pieces;
  for (Op& each : program.ops) {
    const auto is_piece = [&](const std::string& tensor) { return contains(pieces, tensor); };
    auto* split = std::get_if<Split>(&each.node);
    if (split != nullptr && split->gain != Gain{} && contains(inputs, split->source)) {
      split->gain.by_lines = true;
      for (const Split::Piece& piece : split->pieces) pieces.push_back(piece.tensor);
    } else if (any_of(reads(each), is_piece)) {
      unlowered<Matmul>(program, each.name, "a matmul").gain.by_lines = true;
    }
  }
  const auto& [lhs, rhs, weight] = product.terms.front();
  require(contains(pieces, lhs) && contains(pieces, rhs), "a split for {} is already lowered", op);
  for (const std::string& input : inputs)
    named(guard(program).scales, input, "scale").fit = Fit::kEachLine;
}

}  // namespace lora::transforms
