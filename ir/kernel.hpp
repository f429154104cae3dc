// The kernel level of the IR: a tree of statements that a block of threads runs on tiles.
#pragma once

#include <algorithm>
#include <string>
#include <variant>
#include <vector>

#include "ir/expr.hpp"
#include "ir/instruction.hpp"
#include "ir/target.hpp"

namespace lora::ir {

/// How one axis of the block's tile is dealt to its threads.
struct Axis {
  int extent = 1;
  int warps = 1;
  Spread spread;

  int per_warp() const { return extent / warps; }
  int per_thread() const { return per_warp() / spread.lanes; }
};

/// A tile in registers. It has the shape and the layout of its kernel's `rows` and `cols`.
struct RegisterTile {
  std::string name;
  Type type = Type::kF32;
};

/// `stages` row-major tiles in shared memory.
struct SharedTile {
  static constexpr int kPanelBytes = 128;

  std::string name;
  Type type = Type::kF32;
  int rows = 1, cols = 1;
  int stages = 1;
  int padding = 0;  ///< Bytes after each row.
  /// The tile is cut into panels of at most 128 bytes a row, and each row's 16-byte chunks are
  /// permuted by the row's index.
  bool swizzled = false;

  int pitch_bytes() const { return cols * ir::bytes(type) + padding; }
  bool plain() const { return padding == 0 && !swizzled; }
  int panel_cols() const { return std::min(cols, kPanelBytes / ir::bytes(type)); }
  bool can_be_swizzled() const;

  /// Rounded up so that the next tile starts where the hardware's swizzle does.
  int bytes() const;
};

/// `extent` indices from `start`. If clipped, those past the tensor's edge read as zero and are
/// not written; if not, they are an error.
struct Interval {
  Expr start;
  int extent = 1;
  bool clipped = false;

  bool operator==(const Interval&) const = default;
};

/// A rectangle of a tensor, or of one stage of a shared tile.
struct View {
  std::string buffer;
  Interval rows, cols;
  Expr stage = 0;

  bool operator==(const View&) const = default;
};

/// From a tensor to registers. Here and below, `vector` is the elements of one access.
struct Load {
  std::string to;
  View from;
  int vector = 1;
};

/// From registers to a tensor.
struct Store {
  View to;
  std::string from;
  int vector = 1;
};

/// From a tensor to shared memory, by all threads together. Other threads see it after a Barrier.
/// An asynchronous one also needs a Commit and a Wait before that. A bulk one stands in a Produce.
struct Copy {
  enum class Kind { kPlain, kAsync, kBulk };

  View to, from;
  int vector = 1;
  Kind kind = Kind::kPlain;
};

/// Elementwise arithmetic on register tiles, in f32, rounded to the type of `to`.
struct Compute {
  enum class Function { kZero, kConvert, kAdd, kSubtract };

  std::string to;
  Function function = Function::kZero;
  std::vector<std::string> operands{};
};

/// Adds products to a register tile: for each step along k in order, each product in order.
struct Mma {
  struct Product {
    View lhs, rhs;
  };

  std::string to;
  std::vector<Product> products;
  Type precision = Type::kF32;  ///< Operands are rounded to it first.
  const Instruction* instruction = kFma;
  int vector = 1;  ///< For the right operands, when threads load their own.

  int depth() const { return products.front().lhs.cols.extent; }
};

struct Let {
  std::string name;
  Expr value;
};

struct Barrier {};

/// Closes the group of asynchronous copies issued since the last Commit.
struct Commit {};

/// Waits until at most `pending` committed groups are still in flight.
struct Wait {
  int pending = 0;
};

struct Loop;
struct If;
struct Produce;
struct Consume;
using Statement = std::variant<Load, Store, Copy, Compute, Mma, Let, Barrier, Commit, Wait, Loop,
                               If, Produce, Consume>;
using Body = std::vector<Statement>;

/// Counts `name` from zero up to `extent`, in order or across the grid. A persistent loop is dealt
/// round to as many blocks as the card has multiprocessors.
struct Loop {
  enum class Binding { kSerial, kBlockX, kBlockY, kPersistent };

  std::string name;
  Expr extent;
  Body body;
  Binding binding = Binding::kSerial;
  int unroll = 1;
};

struct If {
  Expr condition;
  Body body;
};

/// The variable that holds the ring's current stage, inside a Produce or a Consume.
inline constexpr const char* kSlot = "slot";

/// Copies by an extra warp into the next stage of the kernel's ring, once that is free. The warp
/// runs the enclosing loops by itself, as far ahead of the others as the ring allows.
struct Produce {
  Body body;
};

/// Waits for the next stage of the ring, runs its body, and frees the stage.
struct Consume {
  Body body;
};

struct Kernel {
  Axis rows, cols;
  std::vector<RegisterTile> registers{};
  std::vector<SharedTile> shared{};
  Body body{};
  int ring = 0;  ///< Its stages, if there is a producer warp.

  int resident = 1;  ///< How many blocks must have their registers on one multiprocessor.

  /// Without the producer.
  int threads() const { return rows.warps * cols.warps * kWarpSize; }
  int launched_threads() const { return threads() + (ring > 0 ? kWarpSize : 0); }
  int elements_per_thread() const { return rows.per_thread() * cols.per_thread(); }
  int register_limit() const;
  int shared_bytes() const;
  bool is_shared(const View& view) const;
};

/// The distinct left and right operands of `mma`, in order of first use.
std::vector<View> left_operands(const Mma& mma);
std::vector<View> right_operands(const Mma& mma);

}  // namespace lora::ir
