#include "transforms/persist_blocks.hpp"

#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

namespace {

bool has_one_block_loop(const Kernel& kernel) {
  return std::get<Loop>(kernel.body.front()).binding == Loop::Binding::kBlockX;
}

}  // namespace

const About PersistBlocks::about{
    .name = "persist_blocks",
    .parameters = {"kernel"},
    .summary = "Keeps one block on each multiprocessor for tile after tile.",
    .needs = "A kernel with a producer warp, after order_blocks.",
    .appeal = 0.85,
    .relieves = {Bottleneck::kFewBlocks, Bottleneck::kOccupancy},
};

std::vector<PersistBlocks> PersistBlocks::candidates(const Program& program) {
  std::vector<PersistBlocks> found;
  for_each_kernel(program, [&](const std::string& name, const Kernel& each) {
    if (each.ring > 0 && each.slots == 0 && has_one_block_loop(each)) found.push_back({name});
  });
  return found;
}

void PersistBlocks::apply(Program& program) const {
  Kernel& target = kernel_named(program, kernel);
  require(target.ring > 0, "{} has no producer to run ahead", kernel);
  require(target.slots == 0, "the producer of {} waits for each selection", kernel);
  require(has_one_block_loop(target), "the blocks of {} are not ordered, or already persist",
          kernel);
  Loop& blocks = std::get<Loop>(target.body.front());
  blocks.binding = Loop::Binding::kPersistent;
  // Shared tiles outside the ring are reused by the next tile.
  Body& tile = target.cluster > 1 ? std::get<Loop>(blocks.body.back()).body : blocks.body;
  tile.emplace_back(Barrier{});
}

}  // namespace lora::transforms
