#include "transforms/tile_builder.hpp"

#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;
using Function = Compute::Function;

TileBuilder::TileBuilder(const Program& program, Kernel& kernel, Interval rows, Interval cols)
    : program_(program), kernel_(kernel), rows_(std::move(rows)), cols_(std::move(cols)) {}

std::string TileBuilder::declare(const std::string& stem, Type type) {
  return kernel_.registers.emplace_back(RegisterTile{fresh_local(kernel_, stem), type}).name;
}

void TileBuilder::compute(const Matmul& matmul, const std::string& to) {
  // Products of one length share a loop, so that an operand they have in common is read once.
  std::vector<Loop> loops;
  for (const auto& [lhs, rhs] : matmul.terms) {
    const Expr& length = program_.tensor(lhs).cols;
    auto loop = std::find_if(loops.begin(), loops.end(),
                             [&](const Loop& each) { return each.extent == length; });
    if (loop == loops.end()) {
      const std::string name = fresh_name("k", [&](const std::string& each) {
        return fresh_local(kernel_, each) != each || find_named(loops, each) != nullptr;
      });
      loop = loops.insert(loop, {name, length, {Mma{to, {}, matmul.precision}}});
    }
    const Interval step{Expr::variable(loop->name), 1};
    mma_in(*loop).products.push_back({{lhs, rows_, step}, {rhs, step, cols_}});
  }
  body_.emplace_back(Compute{to, Function::kZero});
  body_.insert(body_.end(), loops.begin(), loops.end());
  if (matmul.addend) add_tensor(*matmul.addend, to);
}

void TileBuilder::compute(const Add& add, const std::string& to) {
  body_.emplace_back(Load{to, view(add.lhs)});
  add_tensor(add.rhs, to);
}

void TileBuilder::add_tensor(const std::string& tensor, const std::string& to) {
  const std::string loaded = declare(tensor);
  body_.emplace_back(Load{loaded, view(tensor)});
  body_.emplace_back(Compute{to, Function::kAdd, {to, loaded}});
}

void TileBuilder::split(const Split& split) {
  const Tensor& source = program_.tensor(split.source);
  const Tensor& shape = program_.tensor(split.pieces.front().tensor);
  View from = view(source.name);
  from.rows.clipped |= source.rows != shape.rows;
  from.cols.clipped |= source.cols != shape.cols;

  const std::string whole = declare(source.name);
  const std::string head = declare("head", shape.type);
  std::string tail;
  body_.emplace_back(Load{whole, from});
  body_.emplace_back(Compute{head, Function::kConvert, {whole}});
  for (const auto& [tensor, part] : split.pieces) {
    if (part == Split::Part::kTail && tail.empty()) {
      tail = declare("tail", shape.type);
      body_.emplace_back(Compute{tail, Function::kSubtract, {whole, head}});
    }
    body_.emplace_back(Store{view(tensor), part == Split::Part::kHead ? head : tail});
  }
}

void TileBuilder::compute_and_store(const Op& op) {
  const auto store_result = [&](const auto& node) {
    const std::string result = declare(node.result);
    compute(node, result);
    body_.emplace_back(Store{view(node.result), result});
  };
  match(
      op.node, [&](const Matmul& node) { store_result(node); },
      [&](const Add& node) { store_result(node); }, [&](const Split& node) { split(node); },
      [&](const auto&) { refuse("{} is not a matmul, an addition or a split", op.name); });
}

}  // namespace lora::transforms
