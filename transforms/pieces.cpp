#include "transforms/pieces.hpp"

#include "ir/dataflow.hpp"
#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

namespace {

enum class Side { kLeft, kRight };

/// Makes each piece once, however many products use it.
class Splitter {
 public:
  Splitter(Program& program, Type type) : program_(program), type_(type) {}

  std::string piece(const std::string& source, Side side, Split::Part part) {
    std::vector<Split::Piece>& pieces = split_of(source, side).pieces;
    for (const Split::Piece& each : pieces) {
      if (each.part == part) return each.tensor;
    }
    // Both operands are padded along the summed dimension; every piece is padded along its rows.
    const Tensor& whole = program_.tensor(source);
    std::string name =
        program_.declare({source + (part == Split::Part::kHead ? "_head" : "_tail"), type_,
                          side == Side::kRight ? round_up(whole.rows, kPieceAlignment) : whole.rows,
                          round_up(whole.cols, kPieceAlignment)});
    pieces.push_back({name, part});
    return name;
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
  Split& split_of(const std::string& source, Side side) {
    for (auto& [each_side, split] : splits_) {
      if (each_side == side && split.source == source) return split;
    }
    Guard& conditions = guard(program_);
    if (type_ == Type::kF16) {
      const std::optional<Formula> formula = formula_of(program_, source);
      if (!formula)
        refuse("the guard cannot bound {}, which is made from a kernel or a split", source);
      conditions.in_f16_range.push_back(*formula);
    }
    return splits_.emplace_back(side, Split{source, {}}).second;
  }

  Program& program_;
  Type type_;
  std::vector<std::pair<Side, Split>> splits_;
};

}  // namespace

void multiply_pieces(Program& program, const std::string& op, Type type,
                     const std::vector<Pairing>& pairings) {
  auto& matmul = unlowered<Matmul>(program, op, "a matmul");
  Splitter splitter(program, type);
  std::vector<Matmul::Term> terms;
  for (const Pairing& pairing : pairings) {
    for (const auto& [lhs, rhs] : matmul.terms) {
      require(program.tensor(lhs).type == Type::kF32, "{} is already split", lhs);
      terms.push_back({splitter.piece(lhs, Side::kLeft, pairing.lhs),
                       splitter.piece(rhs, Side::kRight, pairing.rhs)});
    }
  }
  matmul.terms = std::move(terms);
  matmul.precision = type;
  splitter.insert_splits_before(op);
}

std::vector<std::string> matmuls_of_f32(const Program& program, Type precision) {
  std::vector<std::string> names;
  for (auto op = program.ops.rbegin(); op != program.ops.rend(); ++op) {
    const auto* matmul = unlowered<Matmul>(&*op);
    if (matmul != nullptr && matmul->precision == precision &&
        program.tensor(matmul->terms.front().lhs).type == Type::kF32) {
      names.push_back(op->name);
    }
  }
  return names;
}

}  // namespace lora::transforms
