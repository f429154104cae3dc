#include "transforms/tile_blocks.hpp"

#include "transforms/sites.hpp"
#include "transforms/tile_builder.hpp"

namespace lora::transforms {

using namespace ir;

namespace {

constexpr int kWarps = 8;

}  // namespace

const About TileBlocks::about{
    .name = "tile_blocks",
    .parameters = {"op", "rows", "cols"},
    .summary = "Makes an operation a kernel in which each block computes one tile.",
    .needs = "A matmul, an addition or a split that is not lowered.",
    .appeal = 0.4,
    .lowers = true,
};

std::vector<TileBlocks> TileBlocks::candidates(const Program& program) {
  std::vector<TileBlocks> found;
  // Readers come first, so that they may still absorb their producers.
  for (auto each = program.ops.rbegin(); each != program.ops.rend(); ++each) {
    if (each->lowered() || std::holds_alternative<Transpose>(each->node)) continue;
    const bool large = is_main_product(program, *each);
    // The main product wants large tiles for their reuse; anything else wants many small ones in
    // flight.
    const int min_area = large ? 8192 : 1024;
    const int max_area = large ? 32768 : 8192;
    for (const int height : large ? std::vector{64, 128, 192, 256} : std::vector{16, 32, 64, 128}) {
      for (const int width : large ? std::vector{64, 128, 192, 256} : std::vector{64, 128, 256}) {
        const int area = height * width;
        if (area >= min_area && area <= max_area) found.push_back({each->name, height, width});
      }
    }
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
  TileBuilder builder(program, kernel, tile_of("block_row", rows, result.rows),
                      tile_of("block_col", cols, result.cols));
  builder.compute_and_store(target);
  const Loop across{"block_col", ceil_div(result.cols, cols), builder.body(),
                    Loop::Binding::kBlockX};
  kernel.body = {Loop{"block_row", ceil_div(result.rows, rows), {across}, Loop::Binding::kBlockY}};
  target.node = std::move(kernel);
}

}  // namespace lora::transforms
