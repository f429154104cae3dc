#include "ir/expression.hpp"

#include <fmt/ranges.h>

#include <boost/algorithm/string/trim_all.hpp>
#include <cctype>
#include <cfloat>
#include <charconv>
#include <cmath>

#include "ir/support.hpp"

namespace lora::ir {
namespace {

using Kind = Expression::Step::Kind;
using Shape = Expression::Shape;

constexpr size_t kMaxLength = 500;
constexpr size_t kMaxSteps = 40;
/// Tensors are named by stringing these together. With one vowel they spell no keyword.
constexpr std::string_view kSymbols = "ABCDFGHPQSTVWXZ";

bool is_letter(char each) { return std::isalpha(static_cast<unsigned char>(each)) != 0; }
bool is_digit(char each) { return each >= '0' && each <= '9'; }

/// What a part of the text stands for. Only a matrix has a step.
struct Value {
  Shape shape{};
  size_t step = 0;
  std::string input{};  ///< Of a row, or of a scalar that is not just a number.
  double constant = 1;

  bool is_scalar() const { return shape.empty(); }
  bool is_matrix() const { return shape.size() == 2; }

  std::string text() const {
    if (!is_scalar()) return fmt::format("[{}]", fmt::join(shape, ", "));
    return input.empty() ? "a number" : "the scalar " + input;
  }
};

/// Recursive descent, with Python's precedence.
class Parser {
 public:
  explicit Parser(std::string text) : parsed_{std::move(text), {}, {}} {}

  Expression parse() && {
    const Value result = sum();
    expect(next() == '\0' && at_ == parsed_.text.size(), "expected @, *, + or -");
    const auto is_product = [](const auto& step) { return step.kind == Kind::kProduct; };
    require(result.is_matrix() && any_of(parsed_.steps, is_product), "it has no product");
    contiguous(result);
    return std::move(parsed_);
  }

 private:
  template <class... Args>
  void expect(bool condition, fmt::format_string<Args...> cause, Args&&... args) const {
    require(condition, "at column {}: {}", at_ + 1,
            fmt::format(cause, std::forward<Args>(args)...));
  }

  char next() {
    if (parsed_.text[at_] == ' ') ++at_;
    return parsed_.text[at_];
  }

  bool accept(std::string_view token) {
    next();
    const bool found = parsed_.text.compare(at_, token.size(), token) == 0;
    if (found) at_ += token.size();
    return found;
  }

  std::string name(std::string_view what) {
    expect(is_letter(next()), "expected {}", what);
    const size_t first = at_;
    for (char each = next(); is_letter(each) || is_digit(each) || each == '_';)
      each = parsed_.text[++at_];
    return parsed_.text.substr(first, at_ - first);
  }

  Value add(Expression::Step step) {
    require(parsed_.steps.size() < kMaxSteps, "it has more than {} operands and operations",
            kMaxSteps);
    parsed_.steps.push_back(std::move(step));
    return {parsed_.steps.back().shape, parsed_.steps.size() - 1};
  }

  Value sum() {
    for (Value total = term();;) {
      if (accept("+")) {
        total = plus(total, term());
      } else if (accept("-")) {
        total = plus(total, times({.constant = -1}, term()));
      } else {
        return total;
      }
    }
  }

  Value term() {
    for (Value total = factor();;) {
      if (accept("@")) {
        total = product(total, factor());
      } else if (accept("*")) {
        total = times(total, factor());
      } else {
        return total;
      }
    }
  }

  Value factor() {
    if (accept("-")) return times({.constant = -1}, factor());
    Value value = atom();
    while (accept(".")) {
      const bool transposes = accept("T") || accept("t()");
      expect(transposes || accept("contiguous()"), "expected T or contiguous()");
      expect(value.is_matrix(), "{} is not a matrix", value.text());
      value = transposes ? transposed(value) : contiguous(value);
    }
    return value;
  }

  bool is_view(const Value& value) const {
    return parsed_.steps[value.step].kind == Kind::kTranspose;
  }

  Value transposed(const Value& value) {
    const Shape shape{value.shape.back(), value.shape.front()};
    if (!is_view(value)) return add({Kind::kTranspose, shape, {value.step}});
    parsed_.steps.pop_back();
    return {shape, value.step - 1};
  }

  Value contiguous(const Value& value) {
    return is_view(value) ? add({Kind::kContiguous, value.shape, {value.step}}) : value;
  }

  Value atom() {
    if (is_digit(next())) return number();
    if (!accept("(")) return input();
    Value inner = sum();
    expect(accept(")"), "expected )");
    return inner;
  }

  Value number() {
    const std::string& text = parsed_.text;
    Value value;
    const auto [end, error] =
        std::from_chars(text.data() + at_, text.data() + text.size(), value.constant);
    expect(error == std::errc(), "the number is out of range");
    at_ = static_cast<size_t>(end - text.data());
    return value;
  }

  Value input() {
    const std::string word = name("a name, a number or (");
    Shape shape;
    if (accept("[")) {
      do shape.push_back(name("the name of a size"));
      while (accept(","));
      expect(accept("]"), "expected ]");
      expect(shape.size() <= 2, "{} has more than two sizes", word);
    }
    if (const auto* known = find_named(parsed_.inputs, word)) {
      expect(shape.empty() || shape == known->shape, "{} had another shape where it was first used",
             word);
      shape = known->shape;
    } else {
      expect(parsed_.inputs.size() < kSymbols.size(), "there are more than {} inputs",
             kSymbols.size());
      parsed_.inputs.push_back({word, shape});
    }
    return shape.size() == 2 ? add({Kind::kInput, shape, {}, word}) : Value{shape, 0, word};
  }

  Value product(const Value& lhs, const Value& rhs) {
    for (const Value& each : {lhs, rhs}) {
      expect(each.is_matrix(), "@ takes matrices such as W[out,in], not {}", each.text());
    }
    expect(lhs.shape.back() == rhs.shape.front(), "{} @ {} has two sizes to sum over", lhs.text(),
           rhs.text());
    note_fan_in(lhs.step, 1);
    note_fan_in(rhs.step, 0);
    return add({Kind::kProduct, {lhs.shape.front(), rhs.shape.back()}, {lhs.step, rhs.step}});
  }

  void note_fan_in(size_t index, int dimension) {
    const Expression::Step& step = parsed_.steps[index];
    if (step.kind == Kind::kInput) {
      Expression::Input& weight = *find_named(parsed_.inputs, step.input);
      if (!weight.fan_in && !contains(weight.shape, Expression::kTokens)) weight.fan_in = dimension;
    } else if (step.operands.size() == 1) {
      note_fan_in(step.operands.front(), step.kind == Kind::kTranspose ? 1 - dimension : dimension);
    }
  }

  Value times(Value lhs, Value rhs) {
    if (!lhs.is_scalar()) std::swap(lhs, rhs);
    expect(lhs.is_scalar() && (rhs.is_matrix() || rhs.is_scalar()),
           "* takes a scalar and a matrix, not {} and {}", lhs.text(), rhs.text());
    const double constant = lhs.constant * rhs.constant;
    expect(std::abs(constant) <= FLT_MAX, "the number is out of range");
    if (rhs.is_matrix()) return add({Kind::kScaling, rhs.shape, {rhs.step}, lhs.input, constant});
    expect(lhs.input.empty() || rhs.input.empty(), "pass the product of {} and {} as one scalar",
           lhs.input, rhs.input);
    return {{}, 0, lhs.input + rhs.input, constant};
  }

  Value plus(Value lhs, Value rhs) {
    if (!lhs.is_matrix()) std::swap(lhs, rhs);
    expect(lhs.is_matrix() && (rhs.shape == lhs.shape || rhs.shape == Shape{lhs.shape.back()}),
           "{} and {} cannot be added", lhs.text(), rhs.text());
    if (rhs.is_matrix()) return add({Kind::kSum, lhs.shape, {lhs.step, rhs.step}});
    // As in nn.Linear, a product rounds only once for its bias.
    Expression::Step& step = parsed_.steps[lhs.step];
    if (step.kind != Kind::kProduct || !step.input.empty())
      return add({Kind::kSum, lhs.shape, {lhs.step}, rhs.input});
    step.input = rhs.input;
    return lhs;
  }

  Expression parsed_;
  size_t at_ = 0;
};

/// Each gets its own initial, or else the first symbol that is free.
void assign_symbols(std::vector<Expression::Input>& inputs) {
  std::string unused(kSymbols);
  for (const bool by_initial : {true, false}) {
    for (Expression::Input& input : inputs) {
      const size_t place =
          by_initial ? unused.find(static_cast<char>(std::toupper(input.name.front()))) : 0;
      if (!input.symbol.empty() || place == std::string::npos) continue;
      input.symbol = unused.substr(place, 1);
      unused.erase(place, 1);
    }
  }
}

}  // namespace

Expression Expression::parse(std::string_view text) {
  require(text.size() <= kMaxLength, "it has more than {} characters", kMaxLength);
  Expression expression = Parser(boost::trim_fill_copy(std::string(text), " ")).parse();
  const auto group = [](const Input& each) { return (each.shape.size() + 1) % 3; };
  std::stable_sort(expression.inputs.begin(), expression.inputs.end(),
                   [&](const Input& a, const Input& b) { return group(a) < group(b); });
  assign_symbols(expression.inputs);
  return expression;
}

std::vector<std::string> Expression::sizes() const {
  std::vector<std::string> names;
  for (const Input& input : inputs) {
    for (const std::string& size : input.shape) {
      if (!contains(names, size)) names.push_back(size);
    }
  }
  return names;
}

bool Expression::is_batched(const Input& input) const {
  const auto has_token_rows = [](const Shape& each) {
    return each.size() == 2 && each.front() == kTokens && each.back() != kTokens;
  };
  return has_token_rows(input.shape) && has_token_rows(shape());
}

}  // namespace lora::ir
