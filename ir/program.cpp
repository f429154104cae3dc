#include "ir/program.hpp"

#include "ir/library_order.hpp"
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

size_t Program::input_index(const std::string& input) const {
  return static_cast<size_t>(std::find(inputs.begin(), inputs.end(), input) - inputs.begin());
}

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

std::optional<int64_t> Program::greatest(const Expr& size) const {
  if (ranges.empty()) return std::nullopt;
  Bindings sizes;
  for (const auto& [name, range] : ranges) sizes[name] = range.greatest;
  return size.evaluate(sizes);
}

bool Program::lowered() const {
  return std::all_of(ops.begin(), ops.end(), [](const Op& op) { return op.lowered(); });
}

std::vector<std::string> reads(const Op& op) {
  std::vector<std::string> names;
  match(
      op.node,
      [&](const Matmul& matmul) {
        for (const Matmul::Term& term : matmul.terms) {
          add_once(names, term.lhs);
          add_once(names, term.rhs);
        }
        if (matmul.addend) add_once(names, *matmul.addend);
        if (matmul.added) names.insert(names.end(), {matmul.added->lhs, matmul.added->rhs});
        if (matmul.repair) names.insert(names.end(), {matmul.repair->guess, matmul.repair->risk});
      },
      [&](const Add& add) {
        add_once(names, add.lhs);
        add_once(names, add.rhs);
      },
      [&](const Total& total) {
        add_once(names, total.source);
        if (total.addend) add_once(names, *total.addend);
      },
      [&](const Kernel& kernel) {
        for_each_statement(kernel.body, [&](const Statement& statement) {
          if (is<Store>(statement)) return;
          for_each_view(statement, [&](const View& view) {
            if (!kernel.is_shared(view)) add_once(names, view.buffer);
          });
        });
      },
      [&](const auto& node) { add_once(names, node.source); });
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
      [&](const Matmul& matmul) {
        names.push_back(matmul.result);
        if (matmul.estimate) names.push_back(matmul.estimate->risk);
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

Expr stretch_of(const Expr& length, int parts) {
  constexpr int kDeepestTile = 256;
  return length.constant() ? round_up(length, 16)
                           : ceil_div(length, int64_t{parts} * kDeepestTile) * kDeepestTile;
}

View source_view(const Program& program, const Split& split, Interval rows, Interval cols) {
  const auto fit = [&](Interval& interval, const Expr& source, const Expr& piece) {
    interval.clipped |= source != piece;
    if (piece == ordered_length(split.order)) interval.order = split.order;
  };
  const Tensor& source = program.tensor(split.source);
  const Tensor& piece = program.tensor(split.pieces.front().tensor);
  fit(rows, source.rows, piece.rows);
  fit(cols, source.cols, piece.cols);
  return {source.name, std::move(rows), std::move(cols)};
}

bool starts_ahead(const Program& program) {
  const Op& first = program.ops.front();
  return program.guard && program.guard->scales.empty() && program.ops.size() > 1 &&
         first.stream == 0 && !first.in_library && !has_long_sum(program, first);
}

bool has_lines_down(const Program& program, const std::string& input) {
  return program.tensor(input).cols == program.tensor(program.output).cols;
}

bool has_fit(const Program& program, Fit fit) {
  return program.guard &&
         any_of(program.guard->scales, [&](const Guard::Scale& each) { return each.fit == fit; });
}

bool has_kernel(const Program& other, const Op& op) {
  const Op* namesake = find_named(other.ops, op.name);
  const auto* ours = std::get_if<Kernel>(&op.node);
  const auto* theirs = namesake != nullptr ? std::get_if<Kernel>(&namesake->node) : nullptr;
  return ours != nullptr && theirs != nullptr && *ours == *theirs;
}

bool has_integers(const Program& program) {
  return any_of(program.tensors, [](const Tensor& each) { return is_integer(each.type); });
}

bool is_repair(const Op& op) {
  return match(
      op.node, [](const Matmul& matmul) { return matmul.repair.has_value(); },
      [](const Kernel& kernel) { return kernel.slots > 0; }, [](const auto&) { return false; });
}

bool has_producer(const Op& op) {
  const auto* kernel = std::get_if<Kernel>(&op.node);
  return kernel != nullptr && kernel->ring > 0;
}

std::vector<const Survey*> surveys_of(const Op& op) {
  const auto* kernel = std::get_if<Kernel>(&op.node);
  return kernel != nullptr ? find_all<Survey>(kernel->body) : std::vector<const Survey*>{};
}

bool follows_library_order(const Program& program) {
  return any_of(program.inputs, [&](const std::string& input) {
    return any_of(program.tensors, [length = ordered_length(input)](const Tensor& tensor) {
      return tensor.cols == length;
    });
  });
}

bool is_by_columns(const Program& program, const Kernel& kernel, const View& view) {
  const SharedTile* tile = find_named(kernel.shared, view.buffer);
  return tile != nullptr ? tile->by_columns : program.tensor(view.buffer).by_columns;
}

View as_stored(const Program& program, const Kernel& kernel, const View& view) {
  return is_by_columns(program, kernel, view) ? transposed(view) : view;
}

Type type_of(const Program& program, const Kernel& kernel, const View& view) {
  const SharedTile* tile = find_named(kernel.shared, view.buffer);
  return tile != nullptr ? tile->type : program.tensor(view.buffer).type;
}

int known_alignment(const Program& program, const Tensor& tensor) {
  int alignment = tensor.window ? known_alignment(program, program.tensor(tensor.window->parent))
                                : kMaxAccessBytes / bytes(tensor.type);
  const Expr offset = tensor.window ? tensor.window->col : 0;
  Expr length = tensor.by_columns ? tensor.rows : tensor.cols;
  // An access may run on into the zeros of a padded copy.
  if (tensor.window &&
      program.tensor(tensor.window->parent).cols == round_up(length, kPieceAlignment))
    length = round_up(length, kPieceAlignment);
  while (!length.is_multiple_of(alignment) || !offset.is_multiple_of(alignment)) alignment /= 2;
  return alignment;
}

}  // namespace lora::ir
