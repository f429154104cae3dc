#include "transforms/tile_warps.hpp"

#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

const About TileWarps::about{
    .name = "tile_warps",
    .parameters = {"kernel", "rows", "cols"},
    .summary = "Gives each warp a part of the block's tile.",
    .needs = "Sizes that divide the block's tile, and at most 128 elements for a thread.",
    .appeal = 0.85,
    .relieves = {Bottleneck::kSharedMemory, Bottleneck::kOccupancy},
};

std::vector<TileWarps> TileWarps::candidates(const Program& program) {
  std::vector<TileWarps> found;
  for_each_kernel(program, [&](const std::string& name, const Kernel& each) {
    if (each.slots > 0) return;
    const int fewest =
        has_small_tile(program, each) && has_long_sum(program, program.op(name)) ? 1 : 4;
    for (int down = 1; down <= 16; down *= 2) {
      for (int across = 1; across <= 8; across *= 2) {
        const int warps = down * across;
        const bool changes = down != each.rows.warps || across != each.cols.warps;
        if (changes && warps >= fewest && warps <= 16 && each.rows.extent % down == 0 &&
            each.cols.extent % (across * kWarpSize) == 0) {
          found.push_back({name, each.rows.extent / down, each.cols.extent / across});
        }
      }
    }
  });
  return found;
}

void TileWarps::apply(Program& program) const {
  Kernel& target = kernel_named(program, kernel);
  require(target.slots == 0, "{} computes a selection; see tile_selection", kernel);
  require(target.rows.extent % rows == 0 && target.cols.extent % cols == 0,
          "{} x {} does not divide the block's tile of {} x {}", rows, cols, target.rows.extent,
          target.cols.extent);
  target.rows.warps = target.rows.extent / rows;
  target.cols.warps = target.cols.extent / cols;
}

}  // namespace lora::transforms
