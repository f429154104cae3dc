// The graph level of the IR: operations on whole matrices of symbolic size.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ir/kernel.hpp"

namespace lora::ir {

/// Where a tensor lies inside another, whose storage it shares.
struct Window {
  std::string parent;
  Expr row = 0, col = 0;
};

/// A row-major matrix in global memory.
struct Tensor {
  std::string name;
  Type type = Type::kF32;
  Expr rows, cols;
  std::optional<Window> window{};
};

/// A sum of products, to which `addend` is added last. Right operands may have zero columns
/// beyond the result's.
struct Matmul {
  struct Term {
    std::string lhs, rhs;
  };

  std::string result;
  std::vector<Term> terms;
  Type precision = Type::kF32;  ///< Operands are rounded to it first.
  std::optional<std::string> addend{};
};

struct Add {
  std::string result, lhs, rhs;
};

struct Transpose {
  std::string result, source;
};

/// Writes `source` in a narrower type: its head is the nearest value, its tail the nearest to
/// what that leaves. The pieces have one shape; where it is larger than the source's they hold
/// zeros.
struct Split {
  enum class Part { kHead, kTail };
  struct Piece {
    std::string tensor;
    Part part;
  };

  std::string source;
  std::vector<Piece> pieces;
};

/// Pieces are padded to a multiple of this, so that their rows are aligned whatever the sizes.
inline constexpr int kPieceAlignment = 64;

struct Op {
  std::string name;
  std::variant<Matmul, Add, Transpose, Split, Kernel> node;
  bool in_library = false;
  int stream = 0;

  /// Whether it is settled how the operation runs: as a kernel or as a library call.
  bool lowered() const { return in_library || std::holds_alternative<Kernel>(node); }
};

/// A value in terms of the program's inputs: a sum of chains of matrix products.
struct Factor {
  std::string input;
  bool transposed = false;

  bool operator==(const Factor&) const = default;
};
using Chain = std::vector<Factor>;
using Formula = std::vector<Chain>;

/// Marks a program whose rounding differs from the reference's. It may run only on inputs that
/// are shown, call by call, to keep the difference within the tolerance.
struct Guard {
  std::vector<Formula> in_f16_range;  ///< Values that must neither overflow nor fade in f16.
};

/// A value: transformations copy it, and never change one that others hold.
struct Program {
  std::vector<Tensor> tensors;
  std::vector<std::string> inputs;
  std::string output;
  std::vector<Op> ops;  ///< In the order of launch.
  std::optional<Guard> guard{};

  const Tensor& tensor(std::string_view name) const;
  Tensor& tensor(std::string_view name);
  const Op& op(std::string_view name) const;
  Op& op(std::string_view name);

  /// Adds a tensor, renamed if its name is taken, and returns its name.
  std::string declare(Tensor tensor);

  /// The symbolic sizes, in order of first use by the inputs.
  std::vector<std::string> sizes() const;

  /// Whether every operation is lowered, so that code can be generated.
  bool lowered() const;
};

/// The tensors that an operation names, in order and without repeats.
std::vector<std::string> reads(const Op& op);
std::vector<std::string> writes(const Op& op);

/// Whether the operation, lowered or not, sums along a dimension of symbolic size.
bool has_long_sum(const Program& program, const Op& op);

/// Whether it has a long sum and a result that is symbolic both ways, so that its cost dominates.
bool is_main_product(const Program& program, const Op& op);

Type type_of(const Program& program, const Kernel& kernel, const View& view);

/// The number of elements that divides the tensor's width, its pitch and its offset in memory,
/// whatever the sizes: a power of two, at most one full access.
int known_alignment(const Program& program, const Tensor& tensor);

}  // namespace lora::ir
