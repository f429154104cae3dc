#include "transforms/fuse_scaling.hpp"

#include "ir/dataflow.hpp"
#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

namespace {

const Matmul* scaled_product(const Program& program, const Scaling& scaling) {
  const Matmul* product = absorbable_product(program, scaling.source);
  return product != nullptr && !product->weighted() ? product : nullptr;
}

}  // namespace

const About FuseScaling::about{
    .name = "fuse_scaling",
    .parameters = {"op"},
    .summary = "Moves a scaling into the product that feeds it.",
    .needs = "A scaling of a product that nothing else reads.",
    .appeal = 0.95,
};

std::vector<FuseScaling> FuseScaling::candidates(const Program& program) {
  std::vector<FuseScaling> found;
  for (const Op& each : program.ops) {
    const auto* scaling = unlowered<Scaling>(&each);
    if (scaling != nullptr && scaled_product(program, *scaling) != nullptr)
      found.push_back({each.name});
  }
  return found;
}

void FuseScaling::apply(Program& program) const {
  const Scaling scaling = unlowered<Scaling>(program, op, "a scaling");
  const Matmul* product = scaled_product(program, scaling);
  if (product == nullptr)
    refuse("{} is not a plain product that only {} reads", scaling.source, op);
  Matmul fused{scaling.result, product->terms, product->precision};
  for (Matmul::Term& term : fused.terms) term.weight = scaling.gain;
  program.op(op).node = std::move(fused);
  remove_dead_code(program);
}

}  // namespace lora::transforms
