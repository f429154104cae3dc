#include "ir/printer.hpp"

#include <fmt/ranges.h>

#include "ir/text_writer.hpp"
#include "ir/walk.hpp"

namespace lora::ir {
namespace {

template <class Declaration>
std::vector<Declaration> sorted(std::vector<Declaration> declarations) {
  std::sort(declarations.begin(), declarations.end(),
            [](const auto& a, const auto& b) { return a.name < b.name; });
  return declarations;
}

std::string attribute(std::string_view name, int value, int usual) {
  return value == usual ? "" : fmt::format(" {}({})", name, value);
}

std::string text(const Interval& interval) {
  return fmt::format("{} +: {}{}", interval.start, interval.extent, interval.clipped ? "?" : "");
}

std::string text(const View& view) {
  return fmt::format("{}{}[{}, {}]", view.buffer,
                     view.stage == 0 ? "" : fmt::format("[{}]", view.stage), text(view.rows),
                     text(view.cols));
}

std::string text(const Compute& compute) {
  switch (compute.function) {
    case Compute::Function::kZero: return "0";
    case Compute::Function::kConvert: return compute.operands.front();
    case Compute::Function::kAdd: return fmt::format("{}", fmt::join(compute.operands, " + "));
    case Compute::Function::kSubtract: return fmt::format("{}", fmt::join(compute.operands, " - "));
  }
  throw std::logic_error("unknown function");
}

std::string text(const Mma& mma) {
  std::vector<std::string> products;
  for (const auto& [lhs, rhs] : mma.products) products.push_back(text(lhs) + " @ " + text(rhs));
  return fmt::format("{} += {} by {} in {}{}", mma.to, fmt::join(products, " + "),
                     mma.instruction->name, name(mma.precision),
                     attribute("vector", mma.vector, 1));
}

std::string text(const Matmul& matmul) {
  std::vector<std::string> terms;
  for (const auto& [lhs, rhs] : matmul.terms) terms.push_back(fmt::format("{} @ {}", lhs, rhs));
  return fmt::format("{} = {} in {}{}", matmul.result, fmt::join(terms, " + "),
                     name(matmul.precision), matmul.addend ? " plus " + *matmul.addend : "");
}

std::string text(const Op& op, const Split& split) {
  std::vector<std::string> pieces;
  for (const auto& [tensor, part] : split.pieces) {
    pieces.push_back(fmt::format("{} = {}({})", tensor,
                                 part == Split::Part::kHead ? "head" : "tail", split.source));
  }
  return fmt::format("{}: {}", op.name, fmt::join(pieces, ", "));
}

void print(TextWriter& out, const Body& body) {
  for (const Statement& statement : body) {
    out.line("{}", to_text(statement));
    if (const Body* inner = body_of(statement)) out.indented([&] { print(out, *inner); });
  }
}

void print(TextWriter& out, const Kernel& kernel) {
  if (kernel.ring > 0) out.line("ring of {}", kernel.ring);
  for (const SharedTile& tile : sorted(kernel.shared)) {
    out.line("shared {}: {}[{}, {}]{}{}{}", tile.name, name(tile.type), tile.rows, tile.cols,
             attribute("stages", tile.stages, 1), attribute("padding", tile.padding, 0),
             tile.swizzled ? " swizzled" : "");
  }
  for (const RegisterTile& tile : sorted(kernel.registers)) {
    out.line("register {}: {}", tile.name, name(tile.type));
  }
  print(out, kernel.body);
}

}  // namespace

std::string to_text(const Statement& statement) {
  const auto vector = [](const auto& node) { return attribute("vector", node.vector, 1); };
  return match(
      statement,
      [&](const Load& load) {
        return fmt::format("load {} <- {}{}", load.to, text(load.from), vector(load));
      },
      [&](const Store& store) {
        return fmt::format("store {} <- {}{}", text(store.to), store.from, vector(store));
      },
      [&](const Copy& copy) {
        constexpr std::array kKinds{"", ".async", ".bulk"};
        return fmt::format("copy{} {} <- {}{}", kKinds.at(static_cast<size_t>(copy.kind)),
                           text(copy.to), text(copy.from), vector(copy));
      },
      [](const Compute& compute) { return fmt::format("{} = {}", compute.to, text(compute)); },
      [](const Mma& mma) { return text(mma); },
      [](const Let& let) { return fmt::format("let {} = {}", let.name, let.value); },
      [](const Barrier&) { return std::string("barrier"); },
      [](const Commit&) { return std::string("commit"); },
      [](const Wait& wait) { return fmt::format("wait {}", wait.pending); },
      [](const If& branch) { return fmt::format("if {}", branch.condition); },
      [](const Produce&) { return std::string("produce"); },
      [](const Consume&) { return std::string("consume"); },
      [](const Loop& loop) {
        constexpr std::array kBindings{"", " across blocks.x", " across blocks.y",
                                       " across persistent blocks"};
        return fmt::format("for {} in 0..{}{}{}", loop.name, loop.extent,
                           kBindings.at(static_cast<size_t>(loop.binding)),
                           attribute("unroll", loop.unroll, 1));
      });
}

std::string to_text(const Op& op) {
  const std::string head = match(
      op.node, [](const Matmul& matmul) { return text(matmul); },
      [](const Add& add) { return fmt::format("{} = {} + {}", add.result, add.lhs, add.rhs); },
      [](const Transpose& node) {
        return fmt::format("{} = transpose({})", node.result, node.source);
      },
      [&](const Split& split) { return text(op, split); },
      [&](const Kernel& kernel) {
        const auto& [rows, cols] = std::tie(kernel.rows, kernel.cols);
        return fmt::format("kernel {} tile({}, {}) warps({}, {}) lanes({}, {}) runs({}, {}){}",
                           op.name, rows.extent, cols.extent, rows.warps, cols.warps,
                           rows.spread.lanes, cols.spread.lanes, rows.spread.run, cols.spread.run,
                           attribute("resident", kernel.resident, 1));
      });
  TextWriter out;
  out.line("{}{}{}", op.in_library ? "library " : "", head, attribute("stream", op.stream, 0));
  if (const auto* kernel = std::get_if<Kernel>(&op.node))
    out.indented([&] { print(out, *kernel); });
  return out.text();
}

std::string to_text(const Formula& formula) {
  std::vector<std::string> chains;
  for (const Chain& chain : formula) {
    std::vector<std::string> factors;
    for (const auto& [input, transposed] : chain)
      factors.push_back(input + (transposed ? "'" : ""));
    chains.push_back(fmt::format("{}", fmt::join(factors, " ")));
  }
  return fmt::format("{}", fmt::join(chains, " + "));
}

std::string to_text(const Program& program) {
  TextWriter out;
  out.line("program ({}) -> {}{}", fmt::join(program.inputs, ", "), program.output,
           program.guard ? " guarded" : "");
  std::set<std::string> ranges;
  for (const Formula& formula : program.guard.value_or(Guard{}).in_f16_range) {
    ranges.insert(to_text(formula));
  }
  for (const std::string& range : ranges) out.line("require {} in range of f16", range);
  for (const auto& [tensor, type, rows, cols, window] : sorted(program.tensors)) {
    out.line("tensor {}: {}[{}, {}]{}", tensor, name(type), rows, cols,
             window ? fmt::format(" at {}[{}, {}]", window->parent, window->row, window->col) : "");
  }
  for (const Op& op : program.ops) out.verbatim(to_text(op));
  return out.text();
}

uint64_t canonical_hash(const Program& program) { return stable_hash(to_text(program)); }

uint64_t stable_hash(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : text) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
  return hash;
}

}  // namespace lora::ir
