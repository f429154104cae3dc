#include "transforms/swizzle.hpp"

#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

const About Swizzle::about{
    .name = "swizzle",
    .parameters = {"kernel"},
    .summary = "Permutes each row of the shared tiles to avoid bank conflicts.",
    .needs = "Shared tiles, not padded, whose rows take 32, 64 or a multiple of 128 bytes.",
    .appeal = 0.7,
    .relieves = {Bottleneck::kBankConflicts},
};

std::vector<Swizzle> Swizzle::candidates(const Program& program) {
  std::vector<Swizzle> found;
  for_each_kernel(program, [&](const std::string& name, const Kernel& each) {
    if (any_of(each.shared, [](const SharedTile& tile) { return tile.plain(); })) {
      found.push_back({name});
    }
  });
  return found;
}

void Swizzle::apply(Program& program) const {
  for (SharedTile* tile : plain_shared_tiles(kernel_named(program, kernel))) tile->swizzled = true;
}

}  // namespace lora::transforms
