#include "transforms/unroll.hpp"

#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

namespace {

constexpr int kMaxFactor = 16;

}  // namespace

const About Unroll::about{
    .name = "unroll",
    .parameters = {"kernel", "loop", "factor"},
    .site = 2,
    .summary = "Unrolls a loop.",
    .needs = "A serial loop that is not yet unrolled, and a factor from 2 to 16.",
    .appeal = 0.25,
    .relieves = {Bottleneck::kOccupancy, Bottleneck::kSharedMemory},
};

std::vector<Unroll> Unroll::candidates(const Program& program) {
  std::vector<Unroll> found;
  for (const Reduction& each : reductions(program)) {
    if (each.loop.unroll != 1 || each.loop.extent == 1) continue;
    for (const int times : {2, 3, 4}) found.push_back({each.name, each.loop.name, times});
  }
  return found;
}

void Unroll::apply(Program& program) const {
  require(factor >= 2 && factor <= kMaxFactor, "the factor must be from 2 to {}", kMaxFactor);
  Loop& target = serial_loop(kernel_named(program, kernel), loop);
  require(target.unroll == 1, "{} is already unrolled", loop);
  target.unroll = factor;
}

}  // namespace lora::transforms
