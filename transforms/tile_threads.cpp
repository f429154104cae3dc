#include "transforms/tile_threads.hpp"

#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

const About TileThreads::about{
    .name = "tile_threads",
    .parameters = {"kernel", "lanes", "run"},
    .summary = "Lays a warp's lanes over its tile, each with a run of adjacent columns.",
    .needs = "A kernel without tensor cores, whose instruction would fix the layout.",
    .appeal = 0.97,
};

std::vector<TileThreads> TileThreads::candidates(const Program& program) {
  std::vector<TileThreads> found;
  for_each_kernel(program, [&](const std::string& name, const Kernel& each) {
    if (uses_tensor_cores(each)) return;
    for (const int side_by_side : {8, 16, 32}) {
      for (const int adjacent : {4, 8}) {
        if (each.cols.per_warp() % (side_by_side * adjacent) == 0) {
          found.push_back({name, side_by_side, adjacent});
        }
      }
    }
  });
  return found;
}

void TileThreads::apply(Program& program) const {
  Kernel& target = kernel_named(program, kernel);
  require(kWarpSize % lanes == 0, "{} lanes do not divide a warp of {}", lanes, kWarpSize);
  target.rows.spread = {.run = 1, .lanes = kWarpSize / lanes, .stride = lanes};
  target.cols.spread = {.run = run, .lanes = lanes, .stride = 1};
}

}  // namespace lora::transforms
