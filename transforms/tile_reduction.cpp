#include "transforms/tile_reduction.hpp"

#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

const About TileReduction::about{
    .name = "tile_reduction",
    .parameters = {"kernel", "loop", "depth"},
    .site = 2,
    .summary = "Takes several steps of a sum in each iteration.",
    .needs = "A loop that takes one step at a time, straight from tensors.",
    .appeal = 0.97,
};

std::vector<TileReduction> TileReduction::candidates(const Program& program) {
  std::vector<TileReduction> found;
  for (const Reduction& each : reductions(program)) {
    if (each.mma.depth() != 1 || each.staged()) continue;
    for (const int steps : {16, 32, 64}) {
      if (steps <= each.loop.extent.constant().value_or(steps)) {
        found.push_back({each.name, each.loop.name, steps});
      }
    }
  }
  return found;
}

void TileReduction::apply(Program& program) const {
  Loop& target = serial_loop(kernel_named(program, kernel), loop);
  Mma& mma = mma_in(target);
  require(mma.depth() == 1, "{} already takes {} steps at a time", loop, mma.depth());
  require(target.body.size() == 1, "{} is already staged", loop);

  const Interval steps{Expr::variable(loop) * depth, depth, !target.extent.is_multiple_of(depth)};
  for (auto& [lhs, rhs] : mma.products) lhs.cols = rhs.rows = steps;
  target.extent = ceil_div(target.extent, depth);
}

}  // namespace lora::transforms
