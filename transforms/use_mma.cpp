#include "transforms/use_mma.hpp"

#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

const About UseMma::about{
    .name = "use_mma",
    .parameters = {"kernel", "loop", "instruction"},
    .site = 2,
    .summary = "Moves a product to the tensor cores.",
    .needs =
        "A staged product in tf32, f16, bf16 or i8, and warp tiles that are multiples of the "
        "instruction's.",
    .appeal = 0.98,
    .relieves = {Bottleneck::kFmaPipe},
};

std::vector<UseMma> UseMma::candidates(const Program& program) {
  std::vector<UseMma> found;
  for (const Reduction& each : reductions(program)) {
    if (!each.staged() || each.mma.instruction->on_tensor_cores() || each.kernel.slots > 0)
      continue;
    for (const Instruction& row : kInstructions) {
      // Where a producer warp feeds it, the warpgroup instruction is the faster by half.
      if (row.operands == each.mma.precision &&
          (row.feed == Feed::kDescriptors) == each.fed_by_producer()) {
        found.push_back({each.name, each.loop.name, std::string(row.name)});
      }
    }
  }
  return found;
}

void UseMma::apply(Program& program) const {
  const Instruction& chosen = named(kInstructions, instruction, "instruction");
  require(chosen.on_tensor_cores(), "{} does not run on tensor cores", instruction);
  Kernel& target = kernel_named(program, kernel);
  for (Mma* mma : find_all<Mma>(serial_loop(target, loop).body)) {
    mma->instruction = &chosen;
    mma->vector = 1;
  }
  target.rows.spread = chosen.accumulator.rows;
  target.cols.spread = chosen.accumulator.cols;
  if (chosen.feed == Feed::kDescriptors) {
    target.rows.warps = std::max(1, target.rows.extent / chosen.m);
    target.cols.warps = 1;
  }
}

}  // namespace lora::transforms
