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
    .relieves = {Bottleneck::kOccupancy},
};

std::vector<TileReduction> TileReduction::candidates(const Program& program) {
  std::vector<TileReduction> found;
  for (const Reduction& each : reductions(program)) {
    if (each.mma.depth() != 1 || each.staged()) continue;
    // Tensor cores take 32 bytes of each operand at once.
    for (const int steps : bytes(each.mma.precision) == 1 ? std::vector{32, 64, 128}
                           : has_small_tile(program, each.kernel)
                               ? std::vector{16, 32, 64, 128, 256}
                               : std::vector{16, 32, 64}) {
      if (steps <= round_up(each.loop.extent, 16).constant().value_or(steps)) {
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
  require(is<Mma>(target.body.front()), "{} is already staged", loop);

  for (auto& [to, lhs, rhs] : mma.products) lhs.cols = rhs.rows = deepened(lhs.cols, target, depth);
  target.extent = ceil_div(target.extent, depth);
  for (Every* every : find_all<Every>(target.body)) {
    require(every->period.is_multiple_of(depth), "{} steps do not divide a period of {}", depth,
            every->period);
    every->period = every->period / depth;
  }
}

}  // namespace lora::transforms
