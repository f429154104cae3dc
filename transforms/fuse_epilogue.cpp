#include "transforms/fuse_epilogue.hpp"

#include "ir/dataflow.hpp"
#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

const About FuseEpilogue::about{
    .name = "fuse_epilogue",
    .parameters = {"op", "product"},
    .summary = "Moves an addition into the epilogue of the product that feeds it.",
    .needs = "An addition of a product that nothing else reads.",
    .appeal = 0.9,
};

std::vector<FuseEpilogue> FuseEpilogue::candidates(const Program& program) {
  std::vector<FuseEpilogue> found;
  for (const Op& each : program.ops) {
    const auto* add = unlowered<Add>(&each);
    if (add == nullptr) continue;
    for (const std::string& operand : {add->lhs, add->rhs}) {
      if (absorbable_product(program, operand) != nullptr) found.push_back({each.name, operand});
    }
  }
  return found;
}

void FuseEpilogue::apply(Program& program) const {
  const Add add = unlowered<Add>(program, op, "an addition");
  require(product == add.lhs || product == add.rhs, "{} does not add {}", op, product);
  const Matmul* matmul = absorbable_product(program, product);
  if (matmul == nullptr) refuse("{} is not a product that only {} reads", product, op);

  program.op(op).node =
      Matmul{add.result, matmul->terms, matmul->precision, product == add.lhs ? add.rhs : add.lhs};
  remove_dead_code(program);
}

}  // namespace lora::transforms
