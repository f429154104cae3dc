#include "ir/program.hpp"

#include "ir/walk.hpp"

namespace lora::ir {
namespace {

void add_once(std::vector<std::string>& names, const std::string& name) {
  if (!contains(names, name)) names.push_back(name);
}

}  // namespace

const Tensor& Program::tensor(std::string_view name) const {
  return named(tensors, name, "tensor");
}
Tensor& Program::tensor(std::string_view name) { return named(tensors, name, "tensor"); }
const Op& Program::op(std::string_view name) const { return named(ops, name, "operation"); }
Op& Program::op(std::string_view name) { return named(ops, name, "operation"); }

std::string Program::declare(Tensor tensor) {
  tensor.name = fresh_name(tensor.name, [&](const std::string& name) {
    return find_named(tensors, name) != nullptr || find_named(ops, name) != nullptr;
  });
  return tensors.emplace_back(std::move(tensor)).name;
}

std::vector<std::string> Program::sizes() const {
  std::vector<std::string> names;
  for (const std::string& input : inputs) {
    for (const Expr& size : {tensor(input).rows, tensor(input).cols}) {
      if (!size.constant()) add_once(names, size.text());
    }
  }
  return names;
}

bool Program::lowered() const {
  return std::all_of(ops.begin(), ops.end(), [](const Op& op) { return op.lowered(); });
}

std::vector<std::string> reads(const Op& op) {
  std::vector<std::string> names;
  match(
      op.node,
      [&](const Matmul& matmul) {
        for (const auto& [lhs, rhs] : matmul.terms) {
          add_once(names, lhs);
          add_once(names, rhs);
        }
        if (matmul.addend) add_once(names, *matmul.addend);
      },
      [&](const Add& add) {
        add_once(names, add.lhs);
        add_once(names, add.rhs);
      },
      [&](const Transpose& transpose) { add_once(names, transpose.source); },
      [&](const Split& split) { add_once(names, split.source); },
      [&](const Kernel& kernel) {
        for_each_statement(kernel.body, [&](const Statement& statement) {
          if (is<Store>(statement)) return;
          for_each_view(statement, [&](const View& view) {
            if (!kernel.is_shared(view)) add_once(names, view.buffer);
          });
        });
      });
  return names;
}

std::vector<std::string> writes(const Op& op) {
  std::vector<std::string> names;
  match(
      op.node,
      [&](const Split& split) {
        for (const Split::Piece& piece : split.pieces) add_once(names, piece.tensor);
      },
      [&](const Kernel& kernel) {
        for (const Store* store : find_all<Store>(kernel.body)) add_once(names, store->to.buffer);
      },
      [&](const auto& node) { add_once(names, node.result); });
  return names;
}

bool has_long_sum(const Program& program, const Op& op) {
  return match(
      op.node,
      [&](const Matmul& matmul) {
        return any_of(matmul.terms, [&](const Matmul::Term& term) {
          return !program.tensor(term.lhs).cols.constant();
        });
      },
      [](const Kernel& kernel) {
        return any_of(find_all<Loop>(kernel.body), [](const Loop* loop) {
          return loop->binding == Loop::Binding::kSerial && !loop->extent.constant();
        });
      },
      [](const auto&) { return false; });
}

bool is_main_product(const Program& program, const Op& op) {
  const Tensor& result = program.tensor(writes(op).front());
  return !result.rows.constant() && !result.cols.constant() && has_long_sum(program, op);
}

Type type_of(const Program& program, const Kernel& kernel, const View& view) {
  const SharedTile* tile = find_named(kernel.shared, view.buffer);
  return tile != nullptr ? tile->type : program.tensor(view.buffer).type;
}

int known_alignment(const Program& program, const Tensor& tensor) {
  int alignment = tensor.window ? known_alignment(program, program.tensor(tensor.window->parent))
                                : kMaxAccessBytes / bytes(tensor.type);
  const Expr offset = tensor.window ? tensor.window->col : 0;
  while (!tensor.cols.is_multiple_of(alignment) || !offset.is_multiple_of(alignment))
    alignment /= 2;
  return alignment;
}

}  // namespace lora::ir
