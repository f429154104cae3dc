#include "ir/expr.hpp"

#include <numeric>

#include "ir/support.hpp"

namespace lora::ir {

struct Expr::Node {
  Kind kind;
  std::string name;
  Expr lhs, rhs;  ///< A variable has its known factor on the right.
};

namespace {

using Kind = Expr::Kind;

int64_t compute(Kind kind, int64_t a, int64_t b) {
  const bool divides = kind == Kind::kDiv || kind == Kind::kCeilDiv || kind == Kind::kMod;
  if (divides && b == 0) refuse("division by zero");
  switch (kind) {
    case Kind::kAdd: return a + b;
    case Kind::kSub: return a - b;
    case Kind::kMul: return a * b;
    case Kind::kDiv: return a / b;
    case Kind::kCeilDiv: return (a + b - 1) / b;
    case Kind::kMod: return a % b;
    case Kind::kMin: return std::min(a, b);
    case Kind::kLess: return a < b ? 1 : 0;
    default: throw std::logic_error("not a binary operator");
  }
}

}  // namespace

Expr Expr::variable(std::string name, int64_t factor) {
  Expr expr;
  expr.node_ = std::make_shared<const Node>(Node{Kind::kVariable, std::move(name), {}, factor});
  return expr;
}

Expr Expr::binary(Kind kind, const Expr& lhs, const Expr& rhs) {
  const auto a = lhs.constant();
  const auto b = rhs.constant();
  if (a && b) return compute(kind, *a, *b);
  const bool divides = kind == Kind::kDiv || kind == Kind::kCeilDiv;
  if ((kind == Kind::kAdd || kind == Kind::kSub) && b == 0) return lhs;
  if ((kind == Kind::kMul || divides) && b == 1) return lhs;
  if (kind == Kind::kAdd && a == 0) return rhs;
  if ((kind == Kind::kMul && (a == 0 || b == 0)) || (kind == Kind::kMod && b == 1)) return 0;
  if (kind == Kind::kAdd && lhs == rhs) return lhs * 2;

  if (std::optional<Expr> merged = lhs.merge_scale(kind, rhs)) return *merged;

  Expr expr;
  expr.node_ = std::make_shared<const Node>(Node{kind, {}, lhs, rhs});
  return expr;
}

std::optional<Expr> Expr::merge_scale(Kind operation, const Expr& rhs) const {
  if (kind() != Kind::kMul || !node_->rhs.constant()) return std::nullopt;
  const Expr& base = node_->lhs;
  const int64_t scale = node_->rhs.constant_;
  const std::optional<int64_t> b = rhs.constant();
  const bool divides = operation == Kind::kDiv || operation == Kind::kCeilDiv;
  if (operation == Kind::kMul && b) return base * (scale * *b);
  if (divides && b > 0 && scale % *b == 0) return base * (scale / *b);
  if (operation == Kind::kAdd && rhs.kind() == Kind::kMul && rhs.node_->lhs == base) {
    return base * (rhs.node_->rhs + scale);
  }
  return std::nullopt;
}

Expr::Kind Expr::kind() const { return node_ ? node_->kind : Kind::kConstant; }

std::optional<int64_t> Expr::constant() const {
  return node_ ? std::nullopt : std::optional(constant_);
}

int64_t Expr::evaluate(const Bindings& bindings) const {
  if (!node_) return constant_;
  if (kind() != Kind::kVariable) {
    return compute(kind(), node_->lhs.evaluate(bindings), node_->rhs.evaluate(bindings));
  }
  const auto found = bindings.find(node_->name);
  require(found != bindings.end(), "{} has no value", node_->name);
  return found->second;
}

Expr Expr::substitute(const std::string& variable, const Expr& value) const {
  if (!node_) return *this;
  if (kind() == Kind::kVariable) return node_->name == variable ? value : *this;
  return binary(kind(), node_->lhs.substitute(variable, value),
                node_->rhs.substitute(variable, value));
}

bool Expr::depends_on(const std::string& variable) const {
  std::set<std::string> names;
  collect_variables(names);
  return names.contains(variable);
}

void Expr::collect_variables(std::set<std::string>& names) const {
  if (kind() == Kind::kVariable) {
    names.insert(node_->name);
  } else if (node_) {
    node_->lhs.collect_variables(names);
    node_->rhs.collect_variables(names);
  }
}

int64_t Expr::known_factor() const {
  switch (kind()) {
    case Kind::kConstant: return constant_;
    case Kind::kVariable: return node_->rhs.constant_;
    case Kind::kMul: return node_->lhs.known_factor() * node_->rhs.known_factor();
    case Kind::kAdd:
    case Kind::kSub:
    case Kind::kMod:
    case Kind::kMin: return std::gcd(node_->lhs.known_factor(), node_->rhs.known_factor());
    default: return 1;
  }
}

std::string Expr::text(int enclosing_precedence) const {
  const auto infix = [&](std::string_view symbol, int precedence) {
    const std::string bare = fmt::format("{} {} {}", node_->lhs.text(precedence), symbol,
                                         node_->rhs.text(precedence + 1));
    return precedence < enclosing_precedence ? "(" + bare + ")" : bare;
  };
  switch (kind()) {
    case Kind::kConstant: return std::to_string(constant_);
    case Kind::kVariable: return node_->name;
    case Kind::kLess: return infix("<", 1);
    case Kind::kAdd: return infix("+", 2);
    case Kind::kSub: return infix("-", 2);
    case Kind::kMul: return infix("*", 3);
    case Kind::kDiv: return infix("/", 3);
    case Kind::kMod: return infix("%", 3);
    case Kind::kCeilDiv: return fmt::format("ceil_div({}, {})", node_->lhs, node_->rhs);
    case Kind::kMin: return fmt::format("min({}, {})", node_->lhs, node_->rhs);
  }
  throw std::logic_error("unknown kind of expression");
}

bool Expr::operator==(const Expr& other) const {
  if (node_ == other.node_) return constant_ == other.constant_;
  return kind() == other.kind() && node_->name == other.node_->name &&
         node_->lhs == other.node_->lhs && node_->rhs == other.node_->rhs;
}

}  // namespace lora::ir
