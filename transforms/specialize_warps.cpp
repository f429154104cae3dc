#include "transforms/specialize_warps.hpp"

#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

const About SpecializeWarps::about{
    .name = "specialize_warps",
    .parameters = {"kernel", "loop", "stages"},
    .site = 2,
    .summary = "Hands a loop's copies to a producer warp and the tensor memory accelerator.",
    .needs = "sm_90a, a staged loop over aligned pieces, and room for `stages` of each tile.",
    .appeal = 0.8,
    .relieves = {Bottleneck::kOccupancy},
};

std::vector<SpecializeWarps> SpecializeWarps::candidates(const Program& program) {
  std::vector<SpecializeWarps> found;
  for (const Reduction& each : reductions(program)) {
    const bool suits_wgmma = bytes(each.mma.precision) == 2 ||
                             is_by_columns(program, each.kernel, each.mma.products.front().rhs);
    if (!starts_with_copies(each.loop) || each.loop.extent.constant() || !suits_wgmma) continue;
    for (const int count : {3, 4, 5, 6, 8}) found.push_back({each.name, each.loop.name, count});
  }
  return found;
}

void SpecializeWarps::apply(Program& program) const {
  Kernel& target = kernel_named(program, kernel);
  require(target.ring == 0, "{} already has a producer", kernel);
  Loop& reduction = serial_loop(target, loop);
  StagedBody parts =
      rotate_stages(target, reduction, stages, Expr::variable(kSlot), Copy::Kind::kBulk);
  for (Copy* copy : find_all<Copy>(parts.copies)) {
    copy->vector = 1;
    SharedTile& tile = *find_named(target.shared, copy->to.buffer);
    tile.padding = 0;
    tile.swizzled = target.slots == 0;
  }
  // What follows the product needs no operands, so the stage is freed first.
  const auto after = std::find_if(parts.uses.begin(), parts.uses.end(), is<Every>);
  reduction.body = {Produce{parts.copies}, Consume{{parts.uses.begin(), after}}};
  reduction.body.insert(reduction.body.end(), after, parts.uses.end());
  target.ring = stages;
}

}  // namespace lora::transforms
