#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

namespace lora::ir {

using Bindings = std::map<std::string, int64_t, std::less<>>;

/// A size, an index or a condition: arithmetic on non-negative integers. Immutable, and
/// simplified as it is built. Its text is also valid C++.
class Expr {
 public:
  enum class Kind { kConstant, kVariable, kAdd, kSub, kMul, kDiv, kCeilDiv, kMod, kMin, kLess };

  Expr(int64_t constant = 0) : constant_(constant) {}  // NOLINT(google-explicit-constructor)
  /// Its value is always a multiple of `factor`.
  static Expr variable(std::string name, int64_t factor = 1);
  static Expr binary(Kind kind, const Expr& lhs, const Expr& rhs);

  std::optional<int64_t> constant() const;
  int64_t evaluate(const Bindings& bindings) const;
  Expr substitute(const std::string& variable, const Expr& value) const;
  bool depends_on(const std::string& variable) const;
  void collect_variables(std::set<std::string>& names) const;

  /// Whether `factor` divides this for all values of the variables. May miss a proof.
  bool is_multiple_of(int64_t factor) const { return known_factor() % factor == 0; }

  std::string text() const { return text(0); }
  bool operator==(const Expr& other) const;

 private:
  struct Node;

  Kind kind() const;
  /// Folds the operation into this expression's constant factor, if it can be.
  std::optional<Expr> merge_scale(Kind operation, const Expr& rhs) const;
  int64_t known_factor() const;
  std::string text(int enclosing_precedence) const;

  int64_t constant_ = 0;
  std::shared_ptr<const Node> node_;  // Null for a constant.
};

inline Expr operator+(const Expr& a, const Expr& b) { return Expr::binary(Expr::Kind::kAdd, a, b); }
inline Expr operator-(const Expr& a, const Expr& b) { return Expr::binary(Expr::Kind::kSub, a, b); }
inline Expr operator*(const Expr& a, const Expr& b) { return Expr::binary(Expr::Kind::kMul, a, b); }
inline Expr operator/(const Expr& a, const Expr& b) { return Expr::binary(Expr::Kind::kDiv, a, b); }
inline Expr operator%(const Expr& a, const Expr& b) { return Expr::binary(Expr::Kind::kMod, a, b); }
inline Expr min(const Expr& a, const Expr& b) { return Expr::binary(Expr::Kind::kMin, a, b); }
inline Expr less(const Expr& a, const Expr& b) { return Expr::binary(Expr::Kind::kLess, a, b); }
inline Expr ceil_div(const Expr& a, const Expr& b) {
  return Expr::binary(Expr::Kind::kCeilDiv, a, b);
}
inline Expr round_up(const Expr& size, int64_t multiple) {
  return size.is_multiple_of(multiple) ? size : ceil_div(size, multiple) * multiple;
}

}  // namespace lora::ir

template <>
struct fmt::formatter<lora::ir::Expr> : fmt::formatter<std::string> {
  auto format(const lora::ir::Expr& expr, fmt::format_context& context) const {
    return fmt::format_to(context.out(), "{}", expr.text());
  }
};
