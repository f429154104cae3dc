#include "transforms/tile_threads.hpp"

#include <numeric>

#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

namespace {

/// How many elements fill one access to a tensor that the kernel stores by columns; otherwise one.
int column_run(const Program& program, const Kernel& kernel) {
  for (const Store* store : find_all<Store>(kernel.body)) {
    const Tensor& tensor = program.tensor(store->to.buffer);
    if (tensor.by_columns) return kMaxAccessBytes / bytes(tensor.type);
  }
  return 1;
}

}  // namespace

const About TileThreads::about{
    .name = "tile_threads",
    .parameters = {"kernel", "lanes", "run"},
    .summary = "Lays a warp's lanes over its tile, each with a run of adjacent columns.",
    .needs = "A kernel without tensor cores, whose instruction would fix the layout.",
    .appeal = 0.97,
    .relieves = {Bottleneck::kMemory, Bottleneck::kSharedMemory, Bottleneck::kBankConflicts},
};

std::vector<TileThreads> TileThreads::candidates(const Program& program) {
  std::vector<TileThreads> found;
  for_each_kernel(program, [&](const std::string& name, const Kernel& each) {
    if (uses_tensor_cores(each) || each.slots > 0) return;
    for (const int side_by_side :
         column_run(program, each) > 1 ? std::vector{4, 8, 16} : std::vector{8, 16, 32}) {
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
  require(target.slots == 0, "{} computes a selection; see tile_selection", kernel);
  const int down = kWarpSize / lanes;
  const int row_run =
      std::gcd(column_run(program, target), std::max(1, target.rows.per_warp() / down));
  // Neighbouring lanes go the way of the stores, since a partial store costs more than a partial
  // load.
  target.rows.spread = {.run = row_run, .lanes = down, .stride = row_run > 1 ? 1 : lanes};
  target.cols.spread = {.run = run, .lanes = lanes, .stride = row_run > 1 ? down : 1};
}

}  // namespace lora::transforms
