#include "transforms/stage_stores.hpp"

#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

const About StageStores::about{
    .name = "stage_stores",
    .parameters = {"kernel"},
    .summary = "Stores results along rows, by way of shared memory.",
    .needs = "A kernel on tensor cores, and 1,280 bytes of shared memory for each warp.",
    .appeal = 0.7,
    .relieves = {Bottleneck::kMemory},
};

std::vector<StageStores> StageStores::candidates(const Program& program) {
  std::vector<StageStores> found;
  for_each_kernel(program, [&](const std::string& name, const Kernel& each) {
    if (uses_tensor_cores(each) && each.staging_bytes() == 0) found.push_back({name});
  });
  return found;
}

void StageStores::apply(Program& program) const {
  for (Store* store : find_all<Store>(kernel_named(program, kernel).body)) store->staged = true;
}

}  // namespace lora::transforms
