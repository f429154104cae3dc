#include "transforms/stagger_warps.hpp"

#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

namespace {

bool has_several_warpgroups(const Kernel& kernel) {
  return kernel.threads() > kWarpgroupWarps * kWarpSize &&
         any_of(find_all<Mma>(kernel.body),
                [](const Mma* mma) { return mma->instruction->feed == Feed::kDescriptors; });
}

}  // namespace

const About StaggerWarps::about{
    .name = "stagger_warps",
    .parameters = {"kernel"},
    .summary = "Has the groups of consumer warps take turns to issue wgmma.",
    .needs = "A kernel with wgmma and two or more groups of four warps.",
    .appeal = 0.7,
    .relieves = {Bottleneck::kTensorPipe, Bottleneck::kOccupancy},
};

std::vector<StaggerWarps> StaggerWarps::candidates(const Program& program) {
  std::vector<StaggerWarps> found;
  for_each_kernel(program, [&](const std::string& name, const Kernel& each) {
    if (has_several_warpgroups(each) && !each.staggered) found.push_back({name});
  });
  return found;
}

void StaggerWarps::apply(Program& program) const {
  Kernel& target = kernel_named(program, kernel);
  require(has_several_warpgroups(target), "{} has no two groups of warps that issue wgmma", kernel);
  target.staggered = true;
}

}  // namespace lora::transforms
