#include "transforms/lend_registers.hpp"

#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

const About LendRegisters::about{
    .name = "lend_registers",
    .parameters = {"kernel"},
    .summary = "Moves registers from the producer to the consumers.",
    .needs = "A kernel with a producer and two or more groups of four consumer warps.",
    .appeal = 0.7,
    .relieves = {Bottleneck::kOccupancy},
};

std::vector<LendRegisters> LendRegisters::candidates(const Program& program) {
  std::vector<LendRegisters> found;
  for_each_kernel(program, [&](const std::string& name, const Kernel& each) {
    if (each.ring > 0 && each.slots == 0 && !each.lends_registers) found.push_back({name});
  });
  return found;
}

void LendRegisters::apply(Program& program) const {
  Kernel& target = kernel_named(program, kernel);
  require(target.ring > 0 && target.slots == 0, "{} has no producer of whole tiles", kernel);
  target.lends_registers = true;
}

}  // namespace lora::transforms
