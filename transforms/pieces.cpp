#include "transforms/pieces.hpp"

#include "ir/dataflow.hpp"
#include "ir/library_order.hpp"
#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

namespace {

enum class Side { kLeft, kRight };

bool multiplies_inputs(const Program& program, const Matmul& matmul) {
  const auto& [lhs, rhs, weight] = matmul.terms.front();
  return matmul.terms.size() == 1 && contains(program.inputs, lhs) && contains(program.inputs, rhs);
}

std::string piece_name(const std::string& source, Split::Part part) {
  return fmt::format("{}_{}", source, Split::kPartNames.at(static_cast<size_t>(part)));
}

/// Makes each piece once, however many products use it.
class Splitter {
 public:
  Splitter(Program& program, const Cut& cut, std::string order)
      : program_(program), cut_(cut), order_(std::move(order)) {}

  /// Where the library does not round a short product, heads alone would be far from it. So this
  /// has all four products, in the room that padding would take, and tails that are otherwise zero.
  std::vector<Matmul::Term> follow_short(const Matmul::Term& term) {
    using enum Split::Part;
    constexpr int kAlignment = kPieceAlignment / 4;
    std::vector<Matmul::Term> terms;
    for (const auto& [left, right] :
         {Pairing{kHead, kHead}, {kHead, kTail}, {kTail, kHead}, {kTail, kTail}}) {
      terms.push_back({piece(term.lhs, Side::kLeft, left, kAlignment),
                       piece(term.rhs, Side::kRight, right, kAlignment)});
    }
    split_for(term.lhs, Side::kLeft).zero_tail_if_rounded = term.lhs;
    split_for(term.rhs, Side::kRight).zero_tail_if_rounded = term.lhs;
    return terms;
  }

  std::string piece(const std::string& source, Side side, Split::Part part,
                    int alignment = kPieceAlignment) {
    std::vector<Split::Piece>& pieces = split_for(source, side).pieces;
    for (const Split::Piece& each : pieces) {
      if (each.part == part) return each.tensor;
    }
    // Both operands are padded along the summed dimension; every piece is padded along its rows.
    const Tensor& whole = program_.tensor(source);
    Tensor piece{piece_name(source, part), cut_.type, whole.rows,
                 round_up(whole.cols, kPieceAlignment)};
    Expr& summed = side == Side::kLeft ? piece.cols : piece.rows;
    summed = order_.empty() ? round_up(side == Side::kLeft ? whole.cols : whole.rows, alignment)
                            : ordered_length(order_);
    piece.by_columns = side == Side::kRight && cut_.rhs_by_columns;
    piece.slice = is_integer(cut_.type) ? static_cast<int>(part) : 0;
    pieces.push_back({program_.declare(std::move(piece)), part});
    return pieces.back().tensor;
  }

  void insert_splits_before(const std::string& op) {
    for (auto& [side, split] : splits_) {
      const std::string name = fresh_name("split_" + split.source, [&](const std::string& each) {
        return find_named(program_.ops, each) != nullptr;
      });
      insert_before(program_, op, {name, std::move(split)});
    }
  }

 private:
  Split& split_for(const std::string& source, Side side) {
    for (auto& [each_side, split] : splits_) {
      if (each_side == side && split.source == source) return split;
    }
    if (cut_.type == Type::kF16) {
      const std::optional<Formula> formula = formula_of(program_, source);
      if (!formula)
        refuse("the guard cannot bound {}, which is made from a kernel or a split", source);
      guard(program_).in_f16_range.push_back(*formula);
    }
    return splits_.emplace_back(side, Split{source, {}, {}, order_}).second;
  }

  Program& program_;
  const Cut& cut_;
  std::string order_;
  std::vector<std::pair<Side, Split>> splits_;
};

}  // namespace

std::vector<Pairing> three_products() {
  using enum Split::Part;
  return {{kTail, kHead}, {kHead, kTail}, {kHead, kHead}};
}

void multiply_pieces(Program& program, const std::string& op, const Cut& cut) {
  auto& matmul = unlowered<Matmul>(program, op, "a matmul");
  require(program.guardable, "the guard does not serve this operator at these sizes");
  require(!matmul.repair, "{} must keep the library's bits", op);
  if (cut.in_library_order) matmul.order = matmul.terms.front().lhs;
  Splitter splitter(program, cut, matmul.order);
  std::vector<Matmul::Term> terms;
  for (const Pairing& pairing : cut.pairings) {
    for (const Matmul::Term& term : matmul.terms) {
      const auto& [lhs, rhs, weight] = term;
      require(program.tensor(lhs).type == Type::kF32, "{} is already split", lhs);
      if (cut.short_tails && is_short_product(program, term)) {
        for (Matmul::Term& each : splitter.follow_short(term)) terms.push_back(std::move(each));
        continue;
      }
      terms.push_back({splitter.piece(lhs, Side::kLeft, pairing.lhs),
                       splitter.piece(rhs, Side::kRight, pairing.rhs)});
    }
  }
  matmul.terms = std::move(terms);
  matmul.precision = cut.type;
  splitter.insert_splits_before(op);
}

bool has_short_product(const Program& program, const std::string& op) {
  return any_of(std::get<Matmul>(program.op(op).node).terms,
                [&](const Matmul::Term& term) { return is_short_product(program, term); });
}

Split* split_of(Program& program, const std::string& piece) {
  for (Op& op : program.ops) {
    if (contains(writes(op), piece)) return std::get_if<Split>(&op.node);
  }
  return nullptr;
}

std::string piece_beside(Program& program, const std::string& piece, Split::Part part,
                         bool by_columns) {
  Split& split = *split_of(program, piece);
  Tensor added = program.tensor(piece);
  added.name = piece_name(split.source, part);
  added.type = part == Split::Part::kWhole ? Type::kF32 : Type::kI8;
  added.by_columns = by_columns;
  added.slice = part == Split::Part::kRest ? 1 : 0;
  split.pieces.push_back({program.declare(std::move(added)), part});
  return split.pieces.back().tensor;
}

void scale_pieces(Program& program, const std::string& op, Fit fit) {
  auto& matmul = unlowered<Matmul>(program, op, "a matmul");
  require(matmul.gain == Gain{}, "{} is already scaled", op);
  Guard& conditions = guard(program);
  for (const auto side : {&Matmul::Term::lhs, &Matmul::Term::rhs}) {
    Split* split = split_of(program, matmul.terms.front().*side);
    const auto is_from_elsewhere = [&](const Matmul::Term& term) {
      return split_of(program, term.*side) != split;
    };
    if (split == nullptr || any_of(matmul.terms, is_from_elsewhere) ||
        !contains(program.inputs, split->source)) {
      refuse(
          "the operands of {} are not pieces of one input each, from splits that are not lowered",
          op);
    }
    require(find_named(conditions.scales, split->source) == nullptr, "{} already has a scale",
            split->source);
    split->gain.times = {split->source};
    matmul.gain.over.push_back(split->source);
    conditions.scales.push_back({split->source, fit});
    // Other splits of the input may have asked for its range too.
    std::vector<Formula>& ranges = conditions.in_f16_range;
    const auto unscaled =
        std::find(ranges.begin(), ranges.end(), Formula{Chain{Factor{split->source}}});
    if (matmul.precision == Type::kF16) ranges.erase(unscaled);
  }
}

Matmul& product_of_inputs(Program& program, const std::string& op, Type precision) {
  auto& matmul = unlowered<Matmul>(program, op, "a matmul");
  require(multiplies_inputs(program, matmul), "{} is not one product of two inputs", op);
  require(matmul.precision == precision, "{} is taken in {}, not {}", op, name(matmul.precision),
          name(precision));
  return matmul;
}

std::vector<std::string> products_of_inputs(const Program& program, Type precision) {
  std::vector<std::string> names = matmuls_of_f32(program, precision);
  std::erase_if(names, [&](const std::string& op) {
    return !multiplies_inputs(program, std::get<Matmul>(program.op(op).node));
  });
  return names;
}

std::vector<std::string> matmuls_of_f32(const Program& program, Type precision) {
  std::vector<std::string> names;
  for (auto op = program.ops.rbegin(); program.guardable && op != program.ops.rend(); ++op) {
    const auto* matmul = unlowered<Matmul>(&*op);
    if (matmul != nullptr && matmul->precision == precision && matmul->plain() &&
        program.tensor(matmul->terms.front().lhs).type == Type::kF32) {
      names.push_back(op->name);
    }
  }
  return names;
}

}  // namespace lora::transforms
