#include "transforms/limit_registers.hpp"

#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

const About LimitRegisters::about{
    .name = "limit_registers",
    .parameters = {"kernel", "blocks"},
    .summary = "Leaves enough registers for several blocks on each multiprocessor.",
    .needs = "A kernel whose accumulators still fit.",
    .appeal = 0.35,
    .relieves = {Bottleneck::kOccupancy},
};

std::vector<LimitRegisters> LimitRegisters::candidates(const Program& program) {
  std::vector<LimitRegisters> found;
  for_each_kernel(program, [&](const std::string& name, const Kernel& each) {
    if (each.resident != 1 || each.ring > 0 || !is_main_product(program, program.op(name))) return;
    for (int count = 2; count <= 4; ++count) {
      if (kBlockRegisters / (count * each.threads()) < kMaxThreadRegisters)
        found.push_back({name, count});
    }
  });
  return found;
}

void LimitRegisters::apply(Program& program) const {
  require(blocks >= 2, "one block fits without a limit");
  kernel_named(program, kernel).resident = blocks;
}

}  // namespace lora::transforms
