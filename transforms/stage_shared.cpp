#include "transforms/stage_shared.hpp"

#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

const About StageShared::about{
    .name = "stage_shared",
    .parameters = {"kernel", "loop"},
    .site = 2,
    .summary = "Reads each operand's tile once for the whole block, into shared memory.",
    .needs = "A loop whose product reads tensors, and room for one tile of each.",
    .appeal = 0.92,
    .relieves = {Bottleneck::kMemory},
};

std::vector<StageShared> StageShared::candidates(const Program& program) {
  std::vector<StageShared> found;
  for (const Reduction& each : reductions(program)) {
    if (each.mma.depth() > 1 && !each.staged()) found.push_back({each.name, each.loop.name});
  }
  return found;
}

void StageShared::apply(Program& program) const {
  Kernel& target = kernel_named(program, kernel);
  Loop& reduction = serial_loop(target, loop);
  Mma mma = mma_in(reduction);
  require(!target.is_shared(mma.products.front().lhs), "{} is already staged", loop);

  std::vector<Copy> copies;
  const auto stage = [&](View& operand) {
    auto copy = std::find_if(copies.begin(), copies.end(),
                             [&](const Copy& each) { return each.from == operand; });
    if (copy == copies.end()) {
      const Tensor& tensor = program.tensor(operand.buffer);
      const View stored = as_stored(program, target, operand);
      SharedTile tile{fresh_local(target, operand.buffer + "_shared"), tensor.type,
                      stored.rows.extent, stored.cols.extent};
      tile.by_columns = tensor.by_columns;
      target.shared.push_back(tile);
      copy = copies.insert(
          copy, {{tile.name, {0, operand.rows.extent}, {0, operand.cols.extent}}, operand});
    }
    operand = copy->to;
  };
  for (auto& [to, lhs, rhs] : mma.products) {
    stage(lhs);
    stage(rhs);
  }

  Body staged(copies.begin(), copies.end());
  staged.insert(staged.end(), {Barrier{}, mma});
  replace(reduction.body, mma_in(reduction), staged);
  reduction.body.emplace_back(Barrier{});
}

}  // namespace lora::transforms
