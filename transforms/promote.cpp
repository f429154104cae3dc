#include "transforms/promote.hpp"

#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

const About Promote::about{
    .name = "promote",
    .parameters = {"kernel", "loop", "every"},
    .site = 2,
    .summary = "Adds up outside the tensor cores every few iterations, for accuracy.",
    .needs = "A product on tensor cores, and registers for a second accumulator.",
    .appeal = 0.4,
};

std::vector<Promote> Promote::candidates(const Program& program) {
  std::vector<Promote> found;
  if (program.narrow()) return found;
  for (const Reduction& each : reductions(program)) {
    if (!each.mma.instruction->on_tensor_cores() || each.loop.extent.constant() ||
        is_promoted(each.loop) || is_integer(each.mma.precision))
      continue;
    for (const int iterations : {8, 16}) found.push_back({each.name, each.loop.name, iterations});
  }
  return found;
}

void Promote::apply(Program& program) const {
  Kernel& target = kernel_named(program, kernel);
  Loop& reduction = serial_loop(target, loop);
  require(mma_in(reduction).instruction->on_tensor_cores(), "{} does not use tensor cores", loop);
  require(!is_promoted(reduction), "{} is already promoted", loop);
  require(!is_integer(mma_in(reduction).precision), "sums of integers are exact");

  const std::string partial = fresh_local(target, "partial");
  target.registers.push_back({partial});
  const std::string total = mma_in(reduction).products.front().to;
  const Compute clear{partial, Compute::Function::kZero};
  const Compute flush{total, Compute::Function::kAdd, {total, partial}};

  for (Mma* mma : find_all<Mma>(reduction.body)) {
    for (Mma::Product& product : mma->products) product.to = partial;
  }
  // Last, so that a ring's stage is freed first; but a closing barrier stays last.
  reduction.body.insert(reduction.body.end() - (is<Barrier>(reduction.body.back()) ? 1 : 0),
                        Every{loop, every, {flush, clear}});
  replace(target.body, reduction, {clear, reduction, flush});
  allow_rounding(program);
}

}  // namespace lora::transforms
