#include "ir/dataflow.hpp"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/breadth_first_search.hpp>

#include "ir/support.hpp"

namespace lora::ir {

/// Edges lead from a reader to the earlier writers of what it reads.
struct Dataflow::Graph : boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS> {
  using adjacency_list::adjacency_list;
};

namespace {

bool overlap(const Program& program, const std::vector<std::string>& some,
             const std::vector<std::string>& others) {
  return any_of(some, [&](const std::string& a) {
    return any_of(others, [&](const std::string& b) {
      return lies_in(program, a, b) || lies_in(program, b, a);
    });
  });
}

const Op* last_writer(const Program& program, const std::string& tensor) {
  const auto found = std::find_if(program.ops.rbegin(), program.ops.rend(),
                                  [&](const Op& op) { return contains(writes(op), tensor); });
  return found == program.ops.rend() ? nullptr : &*found;
}

using Expansion = std::optional<Formula>;

Expansion sum(Expansion lhs, const Expansion& rhs) {
  if (!lhs || !rhs) return std::nullopt;
  lhs->insert(lhs->end(), rhs->begin(), rhs->end());
  return lhs;
}

Expansion product(const Expansion& lhs, const Expansion& rhs) {
  if (!lhs || !rhs) return std::nullopt;
  Formula chains;
  for (const Chain& left : *lhs) {
    for (const Chain& right : *rhs) {
      Chain& chain = chains.emplace_back(left);
      chain.insert(chain.end(), right.begin(), right.end());
    }
  }
  return chains;
}

Expansion transposed(Expansion formula) {
  if (!formula) return formula;
  for (Chain& chain : *formula) {
    std::reverse(chain.begin(), chain.end());
    for (Factor& factor : chain) factor.transposed = !factor.transposed;
  }
  return formula;
}

}  // namespace

Dataflow::Dataflow(const Program& program) {
  auto graph = std::make_shared<Graph>(program.ops.size());
  std::vector<std::vector<std::string>> written;
  for (const Op& op : program.ops) {
    const std::vector<std::string> read = reads(op);
    for (size_t writer = 0; writer < written.size(); ++writer) {
      if (overlap(program, read, written[writer])) boost::add_edge(written.size(), writer, *graph);
    }
    written.push_back(writes(op));
  }
  graph_ = std::move(graph);
}

std::vector<size_t> Dataflow::producers(size_t op) const {
  const auto [first, last] = boost::adjacent_vertices(op, *graph_);
  return {first, last};
}

std::vector<size_t> Dataflow::cone(size_t op) const {
  const Graph::adjacency_list& graph = *graph_;
  std::vector<boost::default_color_type> colors(boost::num_vertices(graph));
  boost::breadth_first_search(graph, op, boost::color_map(colors.data()));
  std::vector<size_t> reached;
  for (size_t each = 0; each < colors.size(); ++each) {
    if (colors[each] != boost::white_color) reached.push_back(each);
  }
  return reached;
}

bool uses_two_streams(const Program& program) { return any_of(program.ops, is_aside); }

double footprint(const Program& program, const std::vector<std::string>& tensors,
                 const Bindings& sizes) {
  double total = 0;
  for (const std::string& name : tensors) {
    const Tensor& tensor = program.tensor(name);
    total += static_cast<double>(tensor.rows.evaluate(sizes) * tensor.cols.evaluate(sizes)) *
             bytes(tensor.type) * tensor.layers;
  }
  return total;
}

bool lies_in(const Program& program, const std::string& inner, const std::string& outer) {
  if (inner == outer) return true;
  const auto& window = program.tensor(inner).window;
  return window && lies_in(program, window->parent, outer);
}

size_t position(const Program& program, const Op& op) {
  return static_cast<size_t>(&op - program.ops.data());
}

bool has_one_reader(const Program& program, const std::string& tensor) {
  const auto reads_it = [&](const Op& op) { return contains(reads(op), tensor); };
  return std::count_if(program.ops.begin(), program.ops.end(), reads_it) == 1;
}

const Op* absorbable_producer(const Program& program, const std::string& tensor) {
  const Op* producer = last_writer(program, tensor);
  return producer != nullptr && !producer->lowered() && has_one_reader(program, tensor) ? producer
                                                                                        : nullptr;
}

std::optional<Formula> formula_of(const Program& program, const std::string& tensor) {
  if (contains(program.inputs, tensor)) return Formula{Chain{Factor{tensor}}};
  const Op* producer = last_writer(program, tensor);
  if (producer == nullptr) return std::nullopt;
  const auto expand = [&](const std::string& operand) { return formula_of(program, operand); };
  return match(
      producer->node,
      [&](const Matmul& matmul) {
        if (!matmul.plain() || matmul.weighted()) return Expansion{};
        Expansion total = matmul.addend ? expand(*matmul.addend) : Formula{};
        for (const Matmul::Term& term : matmul.terms) {
          total = sum(total, product(expand(term.lhs), expand(term.rhs)));
        }
        return total;
      },
      [&](const Add& add) { return sum(expand(add.lhs), expand(add.rhs)); },
      [&](const Transpose& transpose) { return transposed(expand(transpose.source)); },
      [](const auto&) { return Expansion{}; });
}

void remove_dead_code(Program& program) {
  const Dataflow dataflow(program);
  std::set<size_t> needed;
  for (const Op& op : program.ops) {
    if (!overlap(program, writes(op), {program.output})) continue;
    for (const size_t index : dataflow.cone(position(program, op))) needed.insert(index);
  }
  std::vector<Op> live;
  std::vector<std::string> used = program.inputs;
  for (const size_t index : needed) {
    const Op& op = live.emplace_back(std::move(program.ops[index]));
    for (const auto& names : {reads(op), writes(op)}) {
      used.insert(used.end(), names.begin(), names.end());
    }
  }
  program.ops = std::move(live);
  std::erase_if(program.tensors, [&](const Tensor& each) { return !contains(used, each.name); });
}

}  // namespace lora::ir
