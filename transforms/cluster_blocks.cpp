#include "transforms/cluster_blocks.hpp"

#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

namespace {

/// Two multiprocessors are always neighbours; larger clusters would leave some idle.
constexpr int kBlocks = 2;

/// The last pair may reach past the last row, which is harmless only if the rows count up.
bool counts_rows_up(const Kernel& kernel) {
  return in_row_order(kernel) && std::get<Loop>(kernel.body.front()).name == "block_row";
}

}  // namespace

const About ClusterBlocks::about{
    .name = "cluster_blocks",
    .parameters = {"kernel"},
    .summary = "Pairs blocks, and multicasts the tiles that they share.",
    .needs = "A kernel with a producer warp, before order_blocks.",
    .appeal = 0.6,
    .relieves = {Bottleneck::kMemory},
};

std::vector<ClusterBlocks> ClusterBlocks::candidates(const Program& program) {
  std::vector<ClusterBlocks> found;
  for_each_kernel(program, [&](const std::string& name, const Kernel& each) {
    if (each.ring > 0 && each.slots == 0 && counts_rows_up(each)) found.push_back({name});
  });
  return found;
}

void ClusterBlocks::apply(Program& program) const {
  Kernel& target = kernel_named(program, kernel);
  require(target.ring > 0 && target.slots == 0, "{} has no producer of whole tiles", kernel);
  require(counts_rows_up(target), "the blocks of {} are already paired or ordered", kernel);
  Loop& down = std::get<Loop>(target.body.front());
  Loop& across = std::get<Loop>(down.body.front());
  require(!down.extent.constant(), "{} has too few rows to pair", kernel);
  for (Copy* copy : find_all<Copy>(across.body))
    copy->multicast =
        copy->kind == Copy::Kind::kBulk && !copy->from.rows.start.depends_on(down.name);

  for_each_statement(across.body, [&](Statement& statement) {
    for_each_view(statement,
                  [&](View& view) { view.rows.clipped |= view.rows.start.depends_on(down.name); });
  });
  const Let row{std::exchange(down.name, "cluster_row"),
                Expr::variable("cluster_row") * kBlocks + Expr::variable(kRank)};
  down.extent = ceil_div(down.extent, kBlocks);
  across.body.insert(across.body.begin(), row);
  across.body = {Loop{kRank, kBlocks, across.body, Loop::Binding::kCluster}};
  target.cluster = kBlocks;
}

}  // namespace lora::transforms
