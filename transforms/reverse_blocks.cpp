#include "transforms/reverse_blocks.hpp"

#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

namespace {

constexpr const char* kReversed = "from_bottom";

bool can_be_reversed(const Kernel& kernel) {
  return in_row_order(kernel) && std::get<Loop>(kernel.body.front()).name != kReversed;
}

}  // namespace

const About ReverseBlocks::about{
    .name = "reverse_blocks",
    .parameters = {"kernel"},
    .summary = "Runs a kernel's blocks from the last rows to the first.",
    .needs = "A kernel with no long sum, whose blocks are still in row order.",
    .appeal = 0.3,
    .relieves = {Bottleneck::kMemory},
};

std::vector<ReverseBlocks> ReverseBlocks::candidates(const Program& program) {
  std::vector<ReverseBlocks> found;
  for_each_kernel(program, [&](const std::string& name, const Kernel& each) {
    const Op& op = program.op(name);
    const Tensor& result = program.tensor(writes(op).front());
    const bool large = !result.rows.constant() && !result.cols.constant();
    if (large && !has_long_sum(program, op) && can_be_reversed(each)) found.push_back({name});
  });
  return found;
}

void ReverseBlocks::apply(Program& program) const {
  Kernel& target = kernel_named(program, kernel);
  require(!has_long_sum(program, program.op(kernel)), "{} has a long sum; see order_blocks",
          kernel);
  require(can_be_reversed(target), "the blocks of {} are already ordered", kernel);
  Loop& down = std::get<Loop>(target.body.front());
  Body& tile = std::get<Loop>(down.body.front()).body;
  tile.insert(tile.begin(), Let{std::exchange(down.name, kReversed),
                                down.extent - 1 - Expr::variable(kReversed)});
}

}  // namespace lora::transforms
