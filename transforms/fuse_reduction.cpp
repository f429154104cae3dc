#include "transforms/fuse_reduction.hpp"

#include "ir/dataflow.hpp"
#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

namespace {

/// The two products that `add` sums, if at most one has an addend of its own.
std::optional<std::pair<Matmul, Matmul>> products_of(const Program& program, const Add& add) {
  const auto* first = unlowered<Matmul>(absorbable_producer(program, add.lhs));
  const auto* second = unlowered<Matmul>(absorbable_producer(program, add.rhs));
  if (first == nullptr || second == nullptr || !first->plain() || !second->plain() ||
      (first->addend && second->addend))
    return std::nullopt;
  return std::pair{*first, *second};
}

}  // namespace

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
    if (add != nullptr && (program.guardable || program.narrow()) && products_of(program, *add)) {
      found.push_back({each.name});
    }
  }
  return found;
}

void FuseReduction::apply(Program& program) const {
  const Add add = unlowered<Add>(program, op, "an addition");
  const auto products = products_of(program, add);
  if (!products) refuse("{} does not add two products of its own", op);
  const auto& [first, second] = *products;
  require(first.precision == second.precision, "{} is taken in {} and {} in {}", add.lhs,
          name(first.precision), add.rhs, name(second.precision));
  Matmul fused{add.result, first.terms, first.precision,
               first.addend ? first.addend : second.addend};
  fused.terms.insert(fused.terms.end(), second.terms.begin(), second.terms.end());
  program.op(op).node = std::move(fused);
  allow_rounding(program);
  remove_dead_code(program);
}

}  // namespace lora::transforms
