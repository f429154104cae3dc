#include "transforms/split_reduction.hpp"

#include "ir/dataflow.hpp"
#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

namespace {

constexpr int kMaxParts = 16;
/// The elements of the tiles that fill a card about once.
constexpr int64_t kFullCard = 1 << 21;
constexpr int kLeastStretch = 256;

int64_t longest_sum(const Program& program, const Matmul& matmul) {
  int64_t longest = 0;
  for (const Matmul::Term& term : matmul.terms)
    longest = std::max(longest, program.greatest(program.tensor(term.lhs).cols).value_or(0));
  return longest;
}

/// Zero if the sizes are not known.
int64_t area_of(const Program& program, const Matmul& matmul) {
  const Tensor& result = program.tensor(matmul.result);
  // A tile is no narrower than this.
  return program.greatest(result.rows * round_up(result.cols, 32)).value_or(0);
}

}  // namespace

const About SplitReduction::about{
    .name = "split_reduction",
    .parameters = {"op", "parts"},
    .summary = "Deals stretches of a long sum to separate blocks.",
    .needs = "A matmul of 16-bit tensors with a long sum that is not lowered, and 2 to 16 parts.",
    .appeal = 0.35,
    .relieves = {Bottleneck::kFewBlocks},
};

std::vector<SplitReduction> SplitReduction::candidates(const Program& program) {
  std::vector<SplitReduction> found;
  for (const Op& each : program.ops) {
    const auto* matmul = unlowered<Matmul>(&each);
    if (matmul == nullptr || !program.narrow() || !matmul->plain()) continue;
    for (int count = 2; count <= kMaxParts; count *= 2) {
      if (count * area_of(program, *matmul) <= kFullCard &&
          longest_sum(program, *matmul) >= int64_t{count} * kLeastStretch)
        found.push_back({each.name, count});
    }
  }
  return found;
}

void SplitReduction::apply(Program& program) const {
  Matmul matmul = unlowered<Matmul>(program, op, "a matmul");
  require(program.narrow(), "a sum of f32 tensors must keep its order");
  require(matmul.plain() && has_long_sum(program, program.op(op)),
          "{} has no long sum that is still whole", op);
  require(parts >= 2 && parts <= kMaxParts, "a sum has 2 to {} parts", kMaxParts);
  const int64_t area = area_of(program, matmul);
  require(area > 0 && area <= kFullCard, "{} may be large enough to fill the card", op);
  const Tensor result = program.tensor(matmul.result);
  const std::string layers = program.declare(
      {.name = op + "_parts", .rows = result.rows, .cols = result.cols, .layers = parts});
  program.op(op).node = Total{result.name, layers, std::exchange(matmul.addend, {})};
  matmul.result = layers;
  matmul.parts = parts;
  insert_before(program, op, {layers, std::move(matmul)});
}

}  // namespace lora::transforms
