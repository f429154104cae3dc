#include "transforms/fuse_reduction.hpp"

#include "ir/dataflow.hpp"
#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

const About FuseReduction::about{
    .name = "fuse_reduction",
    .parameters = {"op"},
    .summary = "Sums two added products in one accumulator.",
    .needs = "An addition of two products of one precision that nothing else reads.",
    .appeal = 0.4,
};

std::vector<FuseReduction> FuseReduction::candidates(const Program& program) {
  std::vector<FuseReduction> found;
  for (const Op& each : program.ops) {
    const auto* add = unlowered<Add>(&each);
    if (add != nullptr && absorbable_product(program, add->lhs) != nullptr &&
        absorbable_product(program, add->rhs) != nullptr) {
      found.push_back({each.name});
    }
  }
  return found;
}

void FuseReduction::apply(Program& program) const {
  const Add add = unlowered<Add>(program, op, "an addition");
  const Matmul* first = absorbable_product(program, add.lhs);
  const Matmul* second = absorbable_product(program, add.rhs);
  if (first == nullptr || second == nullptr) refuse("{} does not add two products of its own", op);
  require(first->precision == second->precision, "{} is taken in {} and {} in {}", add.lhs,
          name(first->precision), add.rhs, name(second->precision));

  Matmul fused{add.result, first->terms, first->precision};
  fused.terms.insert(fused.terms.end(), second->terms.begin(), second->terms.end());
  program.op(op).node = std::move(fused);
  allow_rounding(program);
  remove_dead_code(program);
}

}  // namespace lora::transforms
