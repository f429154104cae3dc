// The graph level of the IR: operations on whole matrices of symbolic size.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ir/kernel.hpp"
#include "ir/portable/scale.hpp"
#include "ir/support.hpp"

namespace lora::ir {

/// Where a tensor lies inside another, whose storage it shares.
struct Window {
  std::string parent;
  Expr row = 0, col = 0;
  bool transposed = false;  ///< Whether its rows are the columns of its parent.

  bool operator==(const Window&) const = default;
};

/// A matrix in global memory.
struct Tensor {
  std::string name;
  Type type = Type::kF32;
  Expr rows, cols;
  std::optional<Window> window{};
  bool by_columns = false;  ///< Whether its columns are contiguous, and not its rows.
  int slice = 0;            ///< An integer piece counts in units of kSliceBase to the minus this.
  bool repeated =
      false;  ///< An input of one row that stands for every row. It may be left out, for zeros.
  int layers = 1;  ///< It is a stack of this many matrices.

  bool operator==(const Tensor&) const = default;
};

/// A sum of products, times `gain`, to which `addend` or the product `added` is added last. Right
/// operands may have zero columns beyond the result's.
struct Matmul {
  struct Term {
    std::string lhs, rhs;
    Gain weight{};
  };

  /// Also writes the risk that each output is outside the tolerance, from a look at its partial sum
  /// every `interval` terms.
  struct Estimate {
    std::string risk;
    int interval = 1;
  };

  /// Computes only the outputs that `risk` selects, and keeps the others from `guess`.
  struct Repair {
    std::string guess, risk;
  };

  std::string result;
  std::vector<Term> terms;
  Type precision = Type::kF32;  ///< Operands are rounded to it first.
  std::optional<std::string> addend{};
  std::optional<Term> added{};
  Gain gain{};
  std::string order{};  ///< If it names an input, it sums in the library's chains for that input.
  std::optional<Estimate> estimate{};
  std::optional<Repair> repair{};
  int parts = 1;  ///< Each layer of the result gets the sum over one of this many stretches.

  /// Whether it is no more than its terms and its addend, as the library can compute it.
  bool plain() const {
    return !added && gain == Gain{} && order.empty() && precision != Type::kI8 && parts == 1;
  }
  bool weighted() const {
    return any_of(terms, [](const Term& term) { return term.weight != Gain{}; });
  }
};

struct Add {
  std::string result, lhs, rhs;
};

struct Scaling {
  std::string result, source;
  Gain gain;
};

/// The sum of the layers of `source` in order, and then of `addend`.
struct Total {
  std::string result, source;
  std::optional<std::string> addend{};
};

struct Transpose {
  std::string result, source;
};

/// Writes `source` in a narrower type: its head is the nearest value, its tail the nearest to what
/// that leaves. Integers have a middle between them. The pieces have one shape; where it is larger
/// than the source's they hold zeros.
struct Split {
  enum class Part {
    kHead,
    kMiddle,
    kTail,
    kWhole,   ///< The source itself, unscaled.
    kCoarse,  ///< Beside an f16 head: the nearest i8.
    kRest,    ///< Beside an f16 head: what that leaves, as an i8.
  };
  static constexpr std::array kPartNames{"head", "middle", "tail", "whole", "coarse", "rest"};

  struct Piece {
    std::string tensor;
    Part part;
  };

  std::string source;
  std::vector<Piece> pieces;
  Gain gain{};          ///< The source is first multiplied by this.
  std::string order{};  ///< If it names an input, the summed dimension is laid out in its order.

  std::string zero_tail_if_rounded{};  ///< As in a Gain.

  Gain tail_gain() const { return {.zero_if_rounded = zero_tail_if_rounded}; }
};

/// Pieces are padded to a multiple of this, so that their rows are aligned whatever the sizes.
inline constexpr int kPieceAlignment = 64;

struct Op {
  std::string name;
  std::variant<Matmul, Add, Scaling, Total, Transpose, Split, Kernel> node;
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
  struct Scale {
    std::string name;  ///< Of the input.
    Fit fit;

    bool operator==(const Scale&) const = default;
  };

  /// Whether it repairs the outputs that differ too much, so that large inputs are no obstacle.
  bool speculates = false;
  bool rounds_freely = false;
  std::vector<Formula> in_f16_range{};  ///< Values that must neither overflow nor fade in f16.
  std::vector<Scale> scales{};

  bool operator==(const Guard&) const = default;
};

struct Range {
  int64_t least = 1, greatest = 1;
};

/// A value: transformations copy it, and never change one that others hold.
struct Program {
  std::vector<Tensor> tensors;
  std::vector<std::string> inputs;
  std::string output;
  std::vector<Op> ops;  ///< In the order of launch.
  std::optional<Guard> guard{};
  std::vector<std::string> scalars{};     ///< The arguments that are numbers.
  std::map<std::string, Range> ranges{};  ///< Of every symbolic size, or of none.
  bool guardable = true;  ///< Whether the guard's statistics hold for this operator at these sizes.

  const Tensor& tensor(std::string_view name) const;
  Tensor& tensor(std::string_view name);
  const Op& op(std::string_view name) const;
  Op& op(std::string_view name);

  size_t input_index(const std::string& input) const;

  /// Adds a tensor, renamed if its name is taken, and returns its name.
  std::string declare(Tensor tensor);

  /// The symbolic sizes, in order of first use by the inputs.
  std::vector<std::string> sizes() const;

  /// Whether every operation is lowered, so that code can be generated.
  bool lowered() const;

  /// Whether its tensors have 16 bits. It must then be as accurate as the reference, but need not
  /// be like it.
  bool narrow() const { return bytes(tensor(output).type) == 2; }
  /// The greatest value of `size`, if the ranges tell.
  std::optional<int64_t> greatest(const Expr& size) const;
  bool rounds_freely() const { return guard && guard->rounds_freely; }
  bool speculates() const { return guard && guard->speculates; }
};

/// The tensors that an operation names, in order and without repeats.
std::vector<std::string> reads(const Op& op);
std::vector<std::string> writes(const Op& op);

/// Whether the operation, lowered or not, sums along a dimension of symbolic size.
bool has_long_sum(const Program& program, const Op& op);

/// Whether it has a long sum and a result that is symbolic both ways, so that its cost dominates.
bool is_main_product(const Program& program, const Op& op);

/// How far apart the stretches start when a sum of `length` terms is cut into `parts`.
Expr stretch_of(const Expr& length, int parts);

/// The part of the source that a rectangle of the pieces is made from.
View source_view(const Program& program, const Split& split, Interval rows, Interval cols);

/// Whether the first operation starts before the guard has glanced at the inputs. It must be a
/// kernel that is cheap to waste, on the caller's stream. Scales have to wait for the glance
/// anyway.
bool starts_ahead(const Program& program);

/// Whether the lines of an input are its columns. They run along the summed dimension, which the
/// output lacks.
bool has_lines_down(const Program& program, const std::string& input);

/// Whether the guard gives some input this fit.
bool has_fit(const Program& program, Fit fit);

/// Whether `other` has the same kernel under the same name.
bool has_kernel(const Program& other, const Op& op);

bool has_integers(const Program& program);
bool is_repair(const Op& op);
bool has_producer(const Op& op);
std::vector<const Survey*> surveys_of(const Op& op);

/// Whether some operation sums in the library's order.
bool follows_library_order(const Program& program);

bool is_by_columns(const Program& program, const Kernel& kernel, const View& view);

/// The view as it lies in memory, where elements are adjacent along `cols`.
View as_stored(const Program& program, const Kernel& kernel, const View& view);

Type type_of(const Program& program, const Kernel& kernel, const View& view);

/// The number of elements that divides the length of the tensor's lines, its pitch and its offset
/// in memory, whatever the sizes: a power of two, at most one full access.
int known_alignment(const Program& program, const Tensor& tensor);

}  // namespace lora::ir
