#include "transforms/tile_selection.hpp"

#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

namespace {

constexpr int kMaxSlots = 16;

}  // namespace

const About TileSelection::about{
    .name = "tile_selection",
    .parameters = {"kernel", "warps", "slots"},
    .summary = "Sets a repair's warps, and each thread's outputs in a pass.",
    .needs = "A repair kernel, and at most 16 slots.",
    .appeal = 0.6,
    .relieves = {Bottleneck::kOccupancy, Bottleneck::kSharedMemory},
};

std::vector<TileSelection> TileSelection::candidates(const Program& program) {
  std::vector<TileSelection> found;
  for_each_kernel(program, [&](const std::string& name, const Kernel& each) {
    if (each.slots == 0) return;
    for (const int count : {8, 11, 15, 16}) {  // A producer makes 11 or 15 a multiple of four.
      for (const int outputs : {2, 4}) found.push_back({name, count, outputs});
    }
  });
  return found;
}

void TileSelection::apply(Program& program) const {
  Kernel& target = kernel_named(program, kernel);
  require(target.slots > 0, "{} is not a repair", kernel);
  require(slots <= kMaxSlots, "a thread has at most {} slots", kMaxSlots);
  target.rows.warps = warps;
  target.slots = slots;
}

}  // namespace lora::transforms
