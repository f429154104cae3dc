#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "ir/target.hpp"
#include "ir/type.hpp"

namespace lora::ir {

/// How one axis of a tile is dealt to a warp: each of `lanes` lanes takes `run` adjacent elements,
/// and the pattern repeats. A lane's place in it is `lane / stride % lanes`.
struct Spread {
  int run = 1;
  int lanes = 1;
  int stride = 1;

  constexpr int period() const { return run * lanes; }
  bool operator==(const Spread&) const = default;
};

/// The layout of an instruction's operand. Its registers step through the rows first.
struct Fragment {
  Spread rows, cols;
};

/// How an instruction's operands reach it.
enum class Feed {
  kScalars,      ///< Each thread loads what its own outputs need.
  kRotated,      ///< The same for selected outputs, each lane starting at another bank of shared
                 ///< memory.
  kGathered,     ///< Each lane loads its part of a fragment from shared memory.
  kMatrices,     ///< `ldmatrix` loads 16 lines of 32 bytes from shared memory.
  kDescriptors,  ///< Four warps issue it together, for whole rows of the tile, on shared memory
                 ///< itself.
};

/// An instruction that adds an m x k by k x n product to accumulators.
struct Instruction {
  std::string_view name;
  std::optional<Type> operands;  ///< Empty if it takes any type, widened to f32.
  int m, n, k;
  Feed feed;
  Fragment lhs, rhs, accumulator;
  std::string_view ptx;

  constexpr bool on_tensor_cores() const { return operands.has_value(); }

  /// Only 16-bit elements can be transposed on their way out of shared memory.
  constexpr bool needs_rhs_by_columns() const {
    return feed == Feed::kRotated || (feed >= Feed::kMatrices && bytes(*operands) != 2);
  }

  /// A lane's 32-bit registers for an operand of this shape.
  constexpr int registers(int rows, int cols) const {
    return rows * cols * bytes(*operands) / 4 / kWarpSize;
  }
};

// The fragments of mma.sync share two spreads: a quad of lanes along k, eight quads across it.
inline constexpr Spread kAcrossQuads{1, 8, 4};
constexpr Spread within_quad(int run) { return {run, 4, 1}; }

constexpr Instruction mma_sync(std::string_view name, Type type, Feed feed, std::string_view ptx) {
  const Spread along_k = within_quad(4 / bytes(type));
  return {.name = name,
          .operands = type,
          .m = 16,
          .n = 8,
          .k = 2 * along_k.period(),
          .feed = feed,
          .lhs = {kAcrossQuads, along_k},
          .rhs = {along_k, kAcrossQuads},
          .accumulator = {kAcrossQuads, within_quad(2)},
          .ptx = ptx};
}

/// To one warp, it is a row of `mma.sync` instructions. `ptx` has a place for the tile's width.
constexpr Instruction wgmma(std::string_view name, Type type, std::string_view ptx) {
  return mma_sync(name, type, Feed::kDescriptors, ptx);
}

inline constexpr std::array kInstructions{
    Instruction{"fma", std::nullopt, 1, 1, 1, Feed::kScalars, {}, {}, {}, ""},
    Instruction{"fma_rotated", std::nullopt, 1, 1, 1, Feed::kRotated, {}, {}, {}, ""},
    mma_sync("mma_tf32", Type::kTf32, Feed::kGathered,
             "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32"),
    mma_sync("mma_f16", Type::kF16, Feed::kMatrices,
             "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"),
    mma_sync("mma_bf16", Type::kBf16, Feed::kMatrices,
             "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32"),
    mma_sync("mma_i8", Type::kI8, Feed::kMatrices,
             "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32"),
    wgmma("wgmma_tf32", Type::kTf32, "wgmma.mma_async.sync.aligned.m64n{}k8.f32.tf32.tf32"),
    wgmma("wgmma_i8", Type::kI8, "wgmma.mma_async.sync.aligned.m64n{}k32.s32.s8.s8"),
    wgmma("wgmma_f16", Type::kF16, "wgmma.mma_async.sync.aligned.m64n{}k16.f32.f16.f16"),
    wgmma("wgmma_bf16", Type::kBf16, "wgmma.mma_async.sync.aligned.m64n{}k16.f32.bf16.bf16"),
};

inline constexpr const Instruction* kFma = kInstructions.data();
inline constexpr const Instruction* kRotatedFma = &kInstructions[1];

}  // namespace lora::ir
