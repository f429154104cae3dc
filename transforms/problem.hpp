// The operator that a search is for: an expression, a type, and the sizes that are fixed.
#pragma once

#include "ir/expression.hpp"
#include "ir/program.hpp"

namespace lora::transforms {

/// The values that the sizes which are not fixed may take.
struct SizeRange {
  int min = 3584;
  int max = 4608;

  /// Each refuses what no plan can be made for: sizes of square matrices, and counts of tokens.
  static SizeRange of(double least, double greatest);
  static SizeRange of_tokens(double least, double greatest);
  bool has(int size) const { return size >= min && size <= max; }
  bool operator==(const SizeRange&) const = default;
};

struct Layout {
  std::string_view name, expression;
};

inline constexpr std::array kLayouts{
    Layout{"course", "W[out,in] @ X[in,tokens] + A[out,rank] @ (B[in,rank].T.contiguous() @ X)"},
    Layout{"linear",
           "x[tokens,in] @ W[out,in].T + bias[out] + s * (x @ A[rank,in].T @ B[out,rank].T)"}};

struct Dtype {
  std::string_view name;
  ir::Type type;
};

inline constexpr std::array kDtypes{Dtype{"float32", ir::Type::kF32},
                                    Dtype{"bfloat16", ir::Type::kBf16},
                                    Dtype{"float16", ir::Type::kF16}};

class Problem {
 public:
  using Sizes = std::map<std::string, double>;

  /// Equal problems are one object, which lasts as long as the process. Refuses with the cause.
  /// Every size but `tokens` must be fixed, except that the course's layout may leave all three of
  /// its large sizes to vary.
  static const Problem* of(std::string_view expression, std::string_view dtype, const Sizes& fixed);
  /// The course's contract.
  static const Problem* course();

  const ir::Expression& expression() const { return expression_; }
  const Dtype& dtype() const { return *dtype_; }
  const ir::Bindings& fixed() const { return fixed_; }
  bool is_course() const { return this == course(); }
  /// Whether several sizes vary together, rather than `tokens` alone.
  bool is_square() const;
  /// Whether it is the operator that the guard's statistics were made for, and whether they also
  /// hold with `tokens` in this range.
  bool has_guard() const;
  bool has_guard(const std::optional<SizeRange>& tokens) const;

  /// A range of the sizes that vary. Refuses one that is out of bounds, or makes a matrix so.
  SizeRange range(double least, double greatest) const;
  /// The operations of its largest product, when the sizes that vary are `size`.
  double flops(int size) const;
  /// For people: the type, and every size.
  std::string sizes_text(SizeRange range) const;

  /// The root of a search: the expression, operation by operation as PyTorch runs it.
  ir::Program reference(ir::Type precision, const std::optional<SizeRange>& tokens) const;

  bool operator==(const Problem& other) const {
    return expression_.text == other.expression_.text && dtype_ == other.dtype_ &&
           fixed_ == other.fixed_;
  }

 private:
  double elements(const ir::Expression::Shape& shape, int size) const;

  ir::Expression expression_;
  const Dtype* dtype_ = nullptr;
  ir::Bindings fixed_;
};

}  // namespace lora::transforms
