// An operator as users write it: `x[tokens,in] @ W[out,in].T + bias[out]`.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lora::ir {

struct Expression {
  /// The size that counts activations, where others count weights.
  static constexpr std::string_view kTokens = "tokens";

  /// The names of the sizes: two for a matrix, one for a row, and none for a scalar.
  using Shape = std::vector<std::string>;

  struct Input {
    std::string name;
    Shape shape;
    std::string symbol{};  ///< Its name in programs, which no keyword or macro can clash with.
    std::optional<int> fan_in{};  ///< Of a weight: the dimension that it is first summed over.
  };

  /// One operation of PyTorch's. A transpose is a view: never of another, and never the result.
  /// Only
  /// a transpose is made contiguous.
  struct Step {
    enum class Kind { kInput, kTranspose, kContiguous, kProduct, kSum, kScaling };

    Kind kind;
    Shape shape;
    std::vector<size_t> operands{};  ///< Earlier steps. Each is the operand of only one.
    std::string input{};             ///< The input itself, a scaling's scalar, or a row to add.
    double constant = 1;             ///< Of a scaling.
  };

  std::string text;           ///< On one line.
  std::vector<Input> inputs;  ///< Matrices, then scalars, then rows, each in order of first use.
  std::vector<Step> steps;    ///< The last is the result.

  /// A refusal names the column and the cause.
  static Expression parse(std::string_view text);

  const Shape& shape() const { return steps.back().shape; }
  /// In order of first use by the inputs.
  std::vector<std::string> sizes() const;
  /// Whether callers may give several leading dimensions in place of the rows.
  bool is_batched(const Input& input) const;
};

}  // namespace lora::ir
