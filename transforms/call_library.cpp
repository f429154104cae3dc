#include "transforms/call_library.hpp"

#include "ir/dataflow.hpp"
#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

namespace {

bool suits_library(Matmul matmul) {
  if (!matmul.gain.by_lines) matmul.gain = {};
  return matmul.plain();
}

bool is_spare(const Program& program, const Matmul& matmul, const std::string& addend) {
  const auto multiplies_it = [&](const Matmul::Term& term) {
    return term.lhs == addend || term.rhs == addend;
  };
  return !contains(program.inputs, addend) && !program.tensor(addend).window &&
         has_one_reader(program, addend) && !any_of(matmul.terms, multiplies_it);
}

}  // namespace

const About CallLibrary::about{
    .name = "call_library",
    .parameters = {"op"},
    .summary = "Runs an operation through PyTorch and cuBLAS.",
    .needs = "A matmul, an addition, a scaling or a transpose that is not lowered.",
    .appeal = 1.0,
    .lowers = true,
};

std::vector<CallLibrary> CallLibrary::candidates(const Program& program) {
  std::vector<CallLibrary> found;
  for (const Op& each : program.ops) {
    const auto* matmul = unlowered<Matmul>(&each);
    if (matmul != nullptr && !suits_library(*matmul)) continue;
    if (!each.lowered() && unlowered<Split>(&each) == nullptr && unlowered<Total>(&each) == nullptr)
      found.push_back({each.name});
  }
  return found;
}

void CallLibrary::apply(Program& program) const {
  Op& target = program.op(op);
  require(!target.lowered(), "{} is already lowered", op);
  require(unlowered<Split>(&target) == nullptr, "the library has no split");
  const auto* matmul = std::get_if<Matmul>(&target.node);
  require(unlowered<Total>(&target) == nullptr && (matmul == nullptr || matmul->parts == 1),
          "the library takes no sum in parts");
  require(matmul == nullptr || suits_library(*matmul),
          "the library has no product of slices, by lines or in a given order");
  target.in_library = true;

  if (matmul != nullptr && matmul->addend && is_spare(program, *matmul, *matmul->addend)) {
    program.tensor(*matmul->addend).window = Window{matmul->result};
  }
}

}  // namespace lora::transforms
