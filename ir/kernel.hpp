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

  bool operator==(const Axis&) const = default;
};

/// A tile in registers. It has the shape and the layout of its kernel's `rows` and `cols`.
struct RegisterTile {
  std::string name;
  Type type = Type::kF32;
  bool parked = false;  ///< Seldom used, so it is kept in local memory instead.

  bool operator==(const RegisterTile&) const = default;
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
  bool by_columns =
      false;  ///< It holds the transpose of its views; `rows` and `cols` are as stored.

  int pitch_bytes() const { return cols * ir::bytes(type) + padding; }
  bool plain() const { return padding == 0 && !swizzled; }
  int panel_cols() const { return std::min(cols, kPanelBytes / ir::bytes(type)); }
  bool can_be_swizzled() const;

  /// Rounded up so that the next tile starts where the hardware's swizzle does.
  int bytes() const;

  bool operator==(const SharedTile&) const = default;
};

/// `extent` indices from `start`. If clipped, those past the tensor's edge read as zero and are
/// not written; if not, they are an error.
struct Interval {
  Expr start;
  int extent = 1;
  bool clipped = false;
  /// If it names an input, the indices are positions in the library's order for that input's
  /// product.
  std::string order{};

  bool operator==(const Interval&) const = default;
};

/// A rectangle of one layer of a tensor, or of one stage of a shared tile.
struct View {
  std::string buffer;
  Interval rows, cols;
  Expr stage = 0;

  bool operator==(const View&) const = default;
};

inline View transposed(View view) {
  std::swap(view.rows, view.cols);
  return view;
}

/// A constant, times some scalar arguments, and times and over the scales of some inputs.
struct Gain {
  float constant = 1;
  std::vector<std::string> times{}, over{};
  std::string zero_if_rounded{};  ///< If it names an input, it is zero at shapes where the library
                                  ///< rounds that.

  bool by_lines = false;  ///< Whether the scales are those of each element's own lines.
  std::vector<std::string> scalars{};

  bool operator==(const Gain&) const = default;
};

/// From a tensor to registers. Here and below, `vector` is the elements of one access.
struct Load {
  std::string to;
  View from;
  int vector = 1;
  bool transposes = false;

  bool operator==(const Load&) const = default;
};

/// From registers to a tensor.
struct Store {
  /// Each warp stages this many columns of eight rows at once, in rows of this pitch.
  static constexpr int kStagedCols = 32, kStagedPitch = 40;

  View to;
  std::string from;
  int vector = 1;
  bool staged = false;  ///< It goes through shared memory, so that a warp writes along rows.

  bool operator==(const Store&) const = default;
};

/// From a tensor to shared memory, by all threads together. Other threads see it after a Barrier.
/// An asynchronous one also needs a Commit and a Wait before that. A bulk one stands in a Produce.
struct Copy {
  enum class Kind { kPlain, kAsync, kBulk };
  /// A thread starts this many accesses at once. The addresses of more would spill.
  static constexpr int kBatch = 32;

  View to, from;
  int vector = 1;
  Kind kind = Kind::kPlain;
  bool multicast = false;  ///< The blocks of a cluster all want it, so each fetches a part for all.

  bool operator==(const Copy&) const = default;
};

/// Elementwise arithmetic on register tiles, in f32, times `gain`, rounded to the type of `to`.
struct Compute {
  enum class Function {
    kZero,
    kConvert,
    kAdd,
    kSubtract,
    kAddSquare,  ///< a + b * b
    kRisk,       ///< Of the value a, whose error has the deviation `gain` * sqrt(b).
    kScale,      ///< As kConvert, but never fused with an addition that follows.
  };

  std::string to;
  Function function = Function::kZero;
  std::vector<std::string> operands{};
  Gain gain{};

  bool operator==(const Compute&) const = default;
};

/// Adds products to register tiles: for each step along k in order, each product in order.
struct Mma {
  struct Product {
    std::string to;
    View lhs, rhs;

    bool operator==(const Product&) const = default;
  };

  std::vector<Product> products;
  Type precision = Type::kF32;  ///< Operands are rounded to it first.
  const Instruction* instruction = kFma;
  int vector = 1;  ///< For the right operands, when threads load their own.
  /// If it names an input, this is an FMA product in f32 at shapes where the library's of it is.
  std::string unless_unrounded{};
  bool apart = false;  ///< The products are summed from zero, and that sum is then added.

  int depth() const { return products.front().lhs.cols.extent; }

  bool operator==(const Mma&) const = default;
};

/// Hands the guard the moments of each line of a tile that was loaded from an input.
struct Survey {
  static constexpr int kBytesPerLine = 16;

  std::string tile;
  View from;
  bool columns = false;  ///< Whether the lines are its columns.

  bool operator==(const Survey&) const = default;
};

/// Starts a running estimate at what no look can see: terms that cancel between two looks. Each
/// element is `length` times the square of `gain`, of its row's rms in the gain's first input, and
/// of its column's in the second.
struct Seed {
  std::string to;
  Interval rows, cols;
  Expr length;
  Gain gain;

  bool operator==(const Seed&) const = default;
};

/// Multiplies a register tile by a gain that differs from line to line.
struct Rescale {
  std::string to, from;
  Interval rows, cols;
  Gain gain;

  bool operator==(const Rescale&) const = default;
};

/// Compares recomputed outputs with the guesses that they replace.
struct Audit {
  std::string tile;
  View guess, risk;

  bool operator==(const Audit&) const = default;
};

struct Let {
  std::string name;
  Expr value;

  bool operator==(const Let&) const = default;
};

struct Barrier {
  bool operator==(const Barrier&) const = default;
};

/// Closes the group of asynchronous copies issued since the last Commit.
struct Commit {
  bool operator==(const Commit&) const = default;
};

/// Waits until at most `pending` committed groups are still in flight.
struct Wait {
  int pending = 0;

  bool operator==(const Wait&) const = default;
};

struct Loop;
struct If;
struct Every;
struct Select;
struct Produce;
struct Consume;
using Statement = std::variant<Load, Store, Copy, Compute, Mma, Survey, Seed, Rescale, Audit, Let,
                               Barrier, Commit, Wait, Loop, If, Every, Select, Produce, Consume>;
using Body = std::vector<Statement>;

/// Counts `name` from zero up to `extent`, in order or across the grid. A persistent loop is dealt
/// round to as many blocks as the card has multiprocessors.
struct Loop {
  enum class Binding { kSerial, kBlockX, kBlockY, kPersistent, kCluster };

  std::string name;
  Expr extent;
  Body body;
  Binding binding = Binding::kSerial;
  int unroll = 1;

  bool operator==(const Loop& other) const;
};

struct If {
  Expr condition;
  Body body;

  bool operator==(const If& other) const;
};

/// Runs its body in the last of every `period` iterations of the enclosing `loop`.
struct Every {
  std::string loop;
  Expr period;
  Body body;

  bool operator==(const Every& other) const;
};

/// Runs its body on only those elements of the tile that are doubtful or due for the audit. They
/// are dealt to the threads in as many passes as it takes.
struct Select {
  View risk;
  Body body;

  bool operator==(const Select& other) const;
};

/// The variable that holds the ring's current stage, inside a Produce or a Consume.
inline constexpr const char* kSlot = "slot";

/// The variable that holds how many the card has.
inline constexpr const char* kMultiprocessors = "multiprocessors";

/// The variable of a loop across a cluster.
inline constexpr const char* kRank = "rank";

/// Copies by an extra warp into the next stage of the kernel's ring, once that is free. The warp
/// runs the enclosing loops by itself, as far ahead of the others as the ring allows.
struct Produce {
  Body body;

  bool operator==(const Produce& other) const;
};

/// Waits for the next stage of the ring, runs its body, and frees the stage.
struct Consume {
  Body body;

  bool operator==(const Consume& other) const;
};

/// What each thread of a producer keeps when it lends its registers.
inline constexpr int kProducerRegisters = 40;

struct Kernel {
  Axis rows, cols;
  std::vector<RegisterTile> registers{};
  std::vector<SharedTile> shared{};
  Body body{};
  int ring = 0;  ///< Its stages, if there is a producer warp.

  int resident = 1;  ///< How many blocks must have their registers on one multiprocessor.
  int cluster = 1;   ///< Blocks that run side by side and share copies.
  int slots = 0;     ///< The elements that a thread has in one pass of a Select, if there is one.
  bool staggered = false;        ///< Groups of four warps take turns to issue their products.
  bool lends_registers = false;  ///< The producer is four warps, which give up most of theirs.

  /// Without the producer.
  int threads() const { return rows.warps * cols.warps * kWarpSize; }
  int launched_threads() const;
  int elements_per_thread() const {
    return slots > 0 ? slots : rows.per_thread() * cols.per_thread();
  }
  int register_limit() const;
  /// What a Select keeps in shared memory: a bit for each element, a count, and one pass's list.
  int selection_bytes() const;
  int survey_bytes() const;
  int staging_bytes() const;
  int ring_bytes() const;
  int shared_bytes() const;
  bool is_shared(const View& view) const;

  bool operator==(const Kernel&) const = default;
};

/// The distinct left and right operands of `mma`, in order of first use.
std::vector<View> left_operands(const Mma& mma);
std::vector<View> right_operands(const Mma& mma);
std::vector<std::string> accumulators(const Mma& mma);

}  // namespace lora::ir
