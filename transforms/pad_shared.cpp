#include "transforms/pad_shared.hpp"

#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

const About PadShared::about{
    .name = "pad_shared",
    .parameters = {"kernel", "bytes"},
    .summary = "Pads each row of the shared tiles to avoid bank conflicts.",
    .needs = "Shared tiles that are not swizzled, a multiple of 16 bytes, and room for it.",
    .appeal = 0.8,
    .relieves = {Bottleneck::kBankConflicts},
};

std::vector<PadShared> PadShared::candidates(const Program& program) {
  std::vector<PadShared> found;
  for_each_kernel(program, [&](const std::string& name, const Kernel& each) {
    if (any_of(each.shared, [](const SharedTile& tile) { return tile.plain(); })) {
      for (const int gap : {16, 32}) found.push_back({name, gap});
    }
  });
  return found;
}

void PadShared::apply(Program& program) const {
  for (SharedTile* tile : plain_shared_tiles(kernel_named(program, kernel))) tile->padding = bytes;
}

}  // namespace lora::transforms
