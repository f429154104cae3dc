#include "transforms/order_blocks.hpp"

#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

const About OrderBlocks::about{
    .name = "order_blocks",
    .parameters = {"kernel", "group"},
    .summary = "Orders blocks in groups of rows, for reuse in L2.",
    .needs = "A kernel whose blocks are still in row order.",
    .appeal = 0.7,
    .relieves = {Bottleneck::kMemory},
};

std::vector<OrderBlocks> OrderBlocks::candidates(const Program& program) {
  std::vector<OrderBlocks> found;
  for_each_kernel(program, [&](const std::string& name, const Kernel& each) {
    // Only a long sum reads enough to push its neighbours' operands out of the cache.
    if (!in_row_order(each) || !is_main_product(program, program.op(name))) return;
    for (const int rows : {4, 8, 16}) found.push_back({name, rows});
  });
  return found;
}

void OrderBlocks::apply(Program& program) const {
  Kernel& target = kernel_named(program, kernel);
  require(in_row_order(target), "the blocks of {} are already ordered", kernel);
  const Loop down = std::get<Loop>(target.body.front());
  const Loop& across = std::get<Loop>(down.body.front());

  const Expr block = Expr::variable("block");
  const Expr top = Expr::variable("group_top");
  const Expr height = Expr::variable("group_height");
  const Expr group_size = across.extent * group;
  Body body{Let{top.text(), block / group_size * group},
            Let{height.text(), min(down.extent - top, group)},
            Let{down.name, top + block % group_size % height},
            Let{across.name, block % group_size / height}};
  body.insert(body.end(), across.body.begin(), across.body.end());
  target.body = {Loop{block.text(), down.extent * across.extent, body, Loop::Binding::kBlockX}};
}

}  // namespace lora::transforms
