#include "transforms/fuse_addition.hpp"

#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

namespace {

/// The statement after the loop, if it adds the loop's sum to another tile.
const Compute* addition_after(const Kernel& kernel, const Loop& loop, const Mma& mma) {
  const Compute* found = nullptr;
  for_each_statement(kernel.body, [&](const Statement& parent) {
    const Body* body = body_of(parent);
    for (size_t index = 1; body != nullptr && index < body->size(); ++index) {
      if (std::get_if<Loop>(&(*body)[index - 1]) == &loop)
        found = std::get_if<Compute>(&(*body)[index]);
    }
  });
  const bool adds = found != nullptr && found->function == Compute::Function::kAdd &&
                    found->operands == std::vector{found->to, mma.products.front().to};
  return adds && loop.extent == 1 ? found : nullptr;
}

}  // namespace

const About FuseAddition::about{
    .name = "fuse_addition",
    .parameters = {"kernel", "loop"},
    .site = 2,
    .summary = "Adds a short product to another sum without a register tile of its own.",
    .needs = "A loop of one iteration whose product is added to another tile at once.",
    .appeal = 0.85,
};

std::vector<FuseAddition> FuseAddition::candidates(const Program& program) {
  std::vector<FuseAddition> found;
  for (const Reduction& each : reductions(program)) {
    if (each.kernel.slots == 0 && addition_after(each.kernel, each.loop, each.mma) != nullptr)
      found.push_back({each.name, each.loop.name});
  }
  return found;
}

void FuseAddition::apply(Program& program) const {
  Kernel& target = kernel_named(program, kernel);
  Loop& reduction = serial_loop(target, loop);
  Mma& mma = mma_in(reduction);
  const Compute* addition = addition_after(target, reduction, mma);
  if (addition == nullptr)
    refuse("{} is not one iteration whose sum is then added to another", loop);
  const std::string own = mma.products.front().to;
  require(find_all<Mma>(reduction.body).size() == 1, "the product of {} is in several parts", loop);
  for (Mma::Product& product : mma.products) product.to = addition->to;
  mma.apart = true;

  replace(target.body, *addition, {});
  const std::vector<Compute*> computes = find_all<Compute>(target.body);
  const auto clears_it = [&](const Compute* each) { return each->to == own; };
  require(std::count_if(computes.begin(), computes.end(), clears_it) == 1,
          "{} holds more than the sum of {}", own, loop);
  for (const Mma* other : find_all<Mma>(target.body))
    require(!contains(accumulators(*other), own), "{} holds more than the sum of {}", own, loop);
  replace(target.body, **std::find_if(computes.begin(), computes.end(), clears_it), {});
  std::erase_if(target.registers, [&](const RegisterTile& tile) { return tile.name == own; });
}

}  // namespace lora::transforms
