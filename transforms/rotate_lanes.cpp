#include "transforms/rotate_lanes.hpp"

#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

const About RotateLanes::about{
    .name = "rotate_lanes",
    .parameters = {"kernel", "loop"},
    .site = 2,
    .summary = "Has each lane of a repair start at another bank of shared memory.",
    .needs = "A repair's long sum, staged in plain tiles that are 16 or 32 steps deep.",
    .appeal = 0.95,
    .relieves = {Bottleneck::kBankConflicts},
};

std::vector<RotateLanes> RotateLanes::candidates(const Program& program) {
  std::vector<RotateLanes> found;
  for (const Reduction& each : reductions(program)) {
    if (each.kernel.slots > 0 && each.staged() && each.mma.instruction == kFma &&
        !each.loop.extent.constant())
      found.push_back({each.name, each.loop.name});
  }
  return found;
}

void RotateLanes::apply(Program& program) const {
  Kernel& target = kernel_named(program, kernel);
  require(target.slots > 0, "{} is not a repair", kernel);
  mma_in(serial_loop(target, loop)).instruction = kRotatedFma;
}

}  // namespace lora::transforms
