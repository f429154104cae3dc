#include "transforms/tile_blocks.hpp"

#include <bit>

#include "transforms/sites.hpp"
#include "transforms/tile_builder.hpp"

namespace lora::transforms {

using namespace ir;

namespace {

constexpr int kWarps = 8;
constexpr int kSlots = 8;

using Tiles = std::vector<std::pair<int, int>>;

Tiles tiles(const std::vector<int>& heights, const std::vector<int>& widths, int min_area,
            int max_area) {
  Tiles all;
  for (const int height : heights) {
    for (const int width : widths) {
      if (height * width >= min_area && height * width <= max_area) all.emplace_back(height, width);
    }
  }
  return all;
}

/// A result that is short or narrow needs smaller tiles to fill the card.
Tiles tiles_within(int64_t rows, int64_t cols) {
  constexpr int64_t kMostBlocks = 512;
  const auto sides = [](std::vector<int> all, int64_t size, int64_t instruction) {
    const auto covering = std::bit_ceil(static_cast<uint64_t>(std::max(size, instruction)));
    std::erase_if(all, [&](int side) { return static_cast<uint64_t>(side) > covering; });
    return all;
  };
  return tiles(sides({16, 32, 64, 128, 192, 256}, rows, 64),
               sides({32, 64, 128, 192, 256}, cols, 64),
               static_cast<int>(std::min<int64_t>(rows * cols / kMostBlocks, 8192)), 32768);
}

/// A long product wants large tiles for their reuse, and a repair has registers for the largest.
/// Anything else wants many small ones in flight.
Tiles tiles_for(const Program& program, const Op& op) {
  const std::vector sides{64, 128, 192, 256};
  if (std::holds_alternative<Transpose>(op.node)) return tiles({16}, {32, 64}, 0, 1024);
  if (is_repair(op)) return tiles(sides, sides, 16384, 65536);
  if (const Tensor& result = program.tensor(writes(op).front());
      !program.guardable && !program.ranges.empty() && has_long_sum(program, op))
    return tiles_within(program.greatest(result.rows).value(),
                        program.greatest(result.cols).value());
  if (is_main_product(program, op)) return tiles(sides, sides, 8192, 32768);
  return tiles({16, 32, 64, 128}, {64, 128, 256}, 1024, 8192);
}

}  // namespace

const About TileBlocks::about{
    .name = "tile_blocks",
    .parameters = {"op", "rows", "cols"},
    .summary = "Makes an operation a kernel in which each block computes one tile.",
    .needs = "An operation that is not lowered.",
    .appeal = 0.4,
    .lowers = true,
    .relieves = {Bottleneck::kMemory, Bottleneck::kFewBlocks, Bottleneck::kOccupancy},
};

std::vector<TileBlocks> TileBlocks::candidates(const Program& program) {
  std::vector<TileBlocks> found;
  // Readers come first, so that they may still absorb their producers.
  for (auto each = program.ops.rbegin(); each != program.ops.rend(); ++each) {
    if (each->lowered()) continue;
    for (const auto& [height, width] : tiles_for(program, *each))
      found.push_back({each->name, height, width});
  }
  return found;
}

void TileBlocks::apply(Program& program) const {
  Op& target = program.op(op);
  require(!target.lowered(), "{} is already lowered", op);
  const Tensor& result = program.tensor(writes(target).front());
  const auto tile_of = [](const char* block, int extent, const Expr& size) {
    return Interval{Expr::variable(block) * extent, extent, !size.is_multiple_of(extent)};
  };

  Kernel kernel{.rows = {rows, kWarps, {}}, .cols = {cols, 1, {.lanes = kWarpSize}}};
  kernel.slots = is_repair(target) ? kSlots : 0;
  TileBuilder builder(program, kernel, tile_of("block_row", rows, result.rows),
                      tile_of("block_col", cols, result.cols));
  builder.compute_and_store(target);
  Body tile = builder.body();
  Loop down{"block_row", ceil_div(result.rows, rows), {}, Loop::Binding::kBlockY};
  if (result.layers > 1) {
    const Expr place = Expr::variable("layered_row");
    tile.insert(tile.begin(),
                {Let{kLayer, place / down.extent}, Let{down.name, place % down.extent}});
    down.name = place.text();
    down.extent = down.extent * result.layers;
  }
  down.body = {Loop{"block_col", ceil_div(result.cols, cols), tile, Loop::Binding::kBlockX}};
  kernel.body = {down};
  target.node = std::move(kernel);
}

}  // namespace lora::transforms
