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

std::string in_order(const std::string& input) {
  return input.empty() ? "" : " in the order of " + input;
}

std::string text(const Gain& gain) {
  std::string text = gain.constant == 1 ? "" : fmt::format(" * {}", gain.constant);
  for (const std::string& scalar : gain.scalars) text += " * " + scalar;
  const std::string_view scale = gain.by_lines ? "line_scales" : "scale";
  for (const std::string& input : gain.times) text += fmt::format(" * {}({})", scale, input);
  for (const std::string& input : gain.over) text += fmt::format(" / {}({})", scale, input);
  return gain.zero_if_rounded.empty() ? text
                                      : text + " unless the library rounds " + gain.zero_if_rounded;
}

std::string text(const Interval& interval) {
  return fmt::format("{} +: {}{}{}", interval.start, interval.extent, interval.clipped ? "?" : "",
                     in_order(interval.order));
}

std::string text(const View& view) {
  return fmt::format("{}{}[{}, {}]", view.buffer,
                     view.stage == 0 ? "" : fmt::format("[{}]", view.stage), text(view.rows),
                     text(view.cols));
}

std::string text(const Compute& compute) {
  const std::vector<std::string>& operands = compute.operands;
  const auto infix = [&](std::string_view symbol) {
    const std::string bare = fmt::format("{} {} {}", operands.front(), symbol, operands.back());
    return compute.gain == Gain{} ? bare : "(" + bare + ")" + text(compute.gain);
  };
  switch (compute.function) {
    case Compute::Function::kZero: return "0";
    case Compute::Function::kScale:
    case Compute::Function::kConvert: return operands.front() + text(compute.gain);
    case Compute::Function::kAdd: return infix("+");
    case Compute::Function::kSubtract: return infix("-");
    case Compute::Function::kAddSquare: return infix("+") + "^2";
    case Compute::Function::kRisk:
      return fmt::format("risk({}, sqrt({}){})", operands.front(), operands.back(),
                         text(compute.gain));
  }
  throw std::logic_error("unknown function");
}

std::string text(const Mma& mma) {
  std::string sums;
  const std::string* last = nullptr;
  for (const auto& [to, lhs, rhs] : mma.products) {
    sums += last == nullptr ? to + " += " : *last == to ? " + " : "; " + to + " += ";
    sums += text(lhs) + " @ " + text(rhs);
    last = &to;
  }
  return fmt::format(
      "{}{} by {} in {}{}{}", sums, mma.apart ? " apart" : "", mma.instruction->name,
      name(mma.precision),
      mma.unless_unrounded.empty() ? "" : " if the library rounds " + mma.unless_unrounded,
      attribute("vector", mma.vector, 1));
}

std::string text(const Matmul& matmul) {
  std::vector<std::string> terms;
  for (const auto& [lhs, rhs, weight] : matmul.terms)
    terms.push_back(fmt::format("{} @ {}{}", lhs, rhs, text(weight)));
  std::string line = fmt::format("{} = {} in {}{}{}", matmul.result, fmt::join(terms, " + "),
                                 name(matmul.precision), in_order(matmul.order), text(matmul.gain));
  line += attribute("parts", matmul.parts, 1);
  if (matmul.addend) line += " plus " + *matmul.addend;
  if (matmul.added) line += fmt::format(" plus {} @ {}", matmul.added->lhs, matmul.added->rhs);
  if (matmul.estimate)
    line += fmt::format(", with {} from every {} terms", matmul.estimate->risk,
                        matmul.estimate->interval);
  if (matmul.repair)
    line += fmt::format(" where {} selects, else {}", matmul.repair->risk, matmul.repair->guess);
  return line;
}

std::string text(const Op& op, const Split& split) {
  std::vector<std::string> pieces;
  for (const auto& [tensor, part] : split.pieces) {
    pieces.push_back(fmt::format("{} = {}({})", tensor,
                                 Split::kPartNames.at(static_cast<size_t>(part)), split.source));
  }
  return fmt::format("{}: {}{}{}{}", op.name, fmt::join(pieces, ", "), text(split.tail_gain()),
                     split.gain.by_lines    ? " scaled by lines"
                     : split.gain != Gain{} ? " scaled"
                                            : "",
                     in_order(split.order));
}

std::string text(const Tensor& tensor) {
  const std::optional<Window>& window = tensor.window;
  return fmt::format(
      "tensor {}: {}[{}, {}]{}{}{}{}{}{}", tensor.name, name(tensor.type), tensor.rows, tensor.cols,
      window ? fmt::format(" at {}[{}, {}]", window->parent, window->row, window->col) : "",
      window && window->transposed ? " transposed" : "", tensor.by_columns ? " by columns" : "",
      attribute("slice", tensor.slice, 0), tensor.repeated ? " repeated" : "",
      attribute("layers", tensor.layers, 1));
}

void print(TextWriter& out, const Body& body) {
  for (const Statement& statement : body) {
    out.line("{}", to_text(statement));
    if (const Body* inner = body_of(statement)) out.indented([&] { print(out, *inner); });
  }
}

void print(TextWriter& out, const Kernel& kernel) {
  if (kernel.ring > 0)
    out.line("ring of {}{}{}", kernel.ring, kernel.staggered ? ", consumed in turns" : "",
             kernel.lends_registers ? ", whose producer lends its registers" : "");
  for (const SharedTile& tile : sorted(kernel.shared)) {
    out.line("shared {}: {}[{}, {}]{}{}{}{}", tile.name, name(tile.type), tile.rows, tile.cols,
             attribute("stages", tile.stages, 1), attribute("padding", tile.padding, 0),
             tile.swizzled ? " swizzled" : "", tile.by_columns ? " by columns" : "");
  }
  for (const RegisterTile& tile : sorted(kernel.registers)) {
    out.line("register {}: {}{}", tile.name, name(tile.type), tile.parked ? " parked" : "");
  }
  print(out, kernel.body);
}

}  // namespace

std::string to_text(const Statement& statement) {
  const auto vector = [](const auto& node) { return attribute("vector", node.vector, 1); };
  return match(
      statement,
      [&](const Load& load) {
        return fmt::format("load {} <- {}{}{}", load.to, text(load.from),
                           load.transposes ? " transposed" : "", vector(load));
      },
      [&](const Store& store) {
        return fmt::format("store{} {} <- {}{}", store.staged ? ".staged" : "", text(store.to),
                           store.from, vector(store));
      },
      [&](const Copy& copy) {
        constexpr std::array kKinds{"", ".async", ".bulk"};
        return fmt::format("copy{}{} {} <- {}{}", kKinds.at(static_cast<size_t>(copy.kind)),
                           copy.multicast ? ".multicast" : "", text(copy.to), text(copy.from),
                           vector(copy));
      },
      [](const Compute& compute) { return fmt::format("{} = {}", compute.to, text(compute)); },
      [](const Mma& mma) { return text(mma); },
      [](const Survey& survey) {
        return fmt::format("survey the {} of {} from {}", survey.columns ? "columns" : "rows",
                           survey.tile, text(survey.from));
      },
      [](const Seed& seed) {
        return fmt::format("seed {} <- {} * (lines[{}, {}]{})^2", seed.to, seed.length,
                           text(seed.rows), text(seed.cols), text(seed.gain));
      },
      [](const Rescale& rescale) {
        return fmt::format("{} = {}{} at [{}, {}]", rescale.to, rescale.from, text(rescale.gain),
                           text(rescale.rows), text(rescale.cols));
      },
      [](const Audit& audit) {
        return fmt::format("audit {} and {} against {}", text(audit.guess), text(audit.risk),
                           audit.tile);
      },
      [](const Every& every) { return fmt::format("every {} of {}", every.period, every.loop); },
      [](const Select& select) { return "select by " + text(select.risk); },
      [](const Let& let) { return fmt::format("let {} = {}", let.name, let.value); },
      [](const Barrier&) { return std::string("barrier"); },
      [](const Commit&) { return std::string("commit"); },
      [](const Wait& wait) { return fmt::format("wait {}", wait.pending); },
      [](const If& branch) { return fmt::format("if {}", branch.condition); },
      [](const Produce&) { return std::string("produce"); },
      [](const Consume&) { return std::string("consume"); },
      [](const Loop& loop) {
        constexpr std::array kBindings{"", " across blocks.x", " across blocks.y",
                                       " across persistent blocks", " across the cluster"};
        return fmt::format("for {} in 0..{}{}{}", loop.name, loop.extent,
                           kBindings.at(static_cast<size_t>(loop.binding)),
                           attribute("unroll", loop.unroll, 1));
      });
}

std::string to_text(const Op& op, bool with_stream) {
  const std::string head = match(
      op.node, [](const Matmul& matmul) { return text(matmul); },
      [](const Add& add) { return fmt::format("{} = {} + {}", add.result, add.lhs, add.rhs); },
      [](const Scaling& node) {
        return fmt::format("{} = {}{}", node.result, node.source, text(node.gain));
      },
      [](const Total& node) {
        return fmt::format("{} = total({}){}", node.result, node.source,
                           node.addend ? " plus " + *node.addend : "");
      },
      [](const Transpose& node) {
        return fmt::format("{} = transpose({})", node.result, node.source);
      },
      [&](const Split& split) { return text(op, split); },
      [&](const Kernel& kernel) {
        const auto& [rows, cols] = std::tie(kernel.rows, kernel.cols);
        return fmt::format("kernel {} tile({}, {}) warps({}, {}) lanes({}, {}) runs({}, {}){}{}",
                           op.name, rows.extent, cols.extent, rows.warps, cols.warps,
                           rows.spread.lanes, cols.spread.lanes, rows.spread.run, cols.spread.run,
                           attribute("resident", kernel.resident, 1),
                           attribute("slots", kernel.slots, 0));
      });
  TextWriter out;
  out.line("{}{}{}", op.in_library ? "library " : "", head,
           with_stream ? attribute("stream", op.stream, 0) : "");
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
           program.speculates() ? " speculative"
           : program.guard      ? " guarded"
                                : "");
  if (!program.scalars.empty()) out.line("scalar {}", fmt::join(program.scalars, ", "));
  for (const auto& [size, range] : program.ranges)
    out.line("size {} from {} to {}", size, range.least, range.greatest);
  std::set<std::string> ranges;
  for (const Formula& formula : program.guard.value_or(Guard{}).in_f16_range) {
    ranges.insert(to_text(formula));
  }
  for (const std::string& range : ranges) out.line("require {} in range of f16", range);
  for (const Tensor& tensor : sorted(program.tensors)) out.line("{}", text(tensor));
  for (const Op& op : program.ops) out.verbatim(to_text(op));
  return out.text();
}

}  // namespace lora::ir
