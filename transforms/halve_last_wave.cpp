#include "transforms/halve_last_wave.hpp"

#include "ir/dataflow.hpp"
#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

namespace {

constexpr const char* kColumn = "block_col";

bool has_whole_waves(const Kernel& kernel) {
  const Loop& blocks = std::get<Loop>(kernel.body.front());
  return blocks.binding == Loop::Binding::kPersistent &&
         !blocks.extent.depends_on(kMultiprocessors);
}

/// Has the kernel compute the left or the right of each of its tiles, as `side` is 0 or 1.
void narrow(Kernel& kernel, const Expr& side) {
  const int width = kernel.cols.extent /= 2;
  std::set<std::string> tiles;
  for (const Copy* copy : find_all<Copy>(kernel.body)) {
    if (copy->from.cols.start.depends_on(kColumn)) tiles.insert(copy->to.buffer);
  }
  for (SharedTile& tile : kernel.shared) {
    if (tiles.contains(tile.name)) (tile.by_columns ? tile.rows : tile.cols) = width;
  }
  const auto halve = [&](Interval& cols) {
    cols = {cols.start + side * width, width, cols.clipped};
  };
  for_each_statement(kernel.body, [&](Statement& statement) {
    for_each_place(statement, [&](Interval& /*rows*/, Interval& cols) { halve(cols); });
    for_each_view(statement, [&](View& view) {
      if (view.cols.start.depends_on(kColumn)) halve(view.cols);
      if (tiles.contains(view.buffer)) view.cols.extent = width;
    });
  });
}

}  // namespace

const About HalveLastWave::about{
    .name = "halve_last_wave",
    .parameters = {"kernel"},
    .summary = "Computes a sparse last wave in tiles of half the width.",
    .needs = "A persistent kernel whose tile is a multiple of 128 wide.",
    .appeal = 0.5,
    .relieves = {Bottleneck::kFewBlocks, Bottleneck::kTensorPipe},
};

std::vector<HalveLastWave> HalveLastWave::candidates(const Program& program) {
  std::vector<HalveLastWave> found;
  for_each_kernel(program, [&](const std::string& name, const Kernel& each) {
    if (has_whole_waves(each) && each.cols.extent % 128 == 0) found.push_back({name});
  });
  return found;
}

void HalveLastWave::apply(Program& program) const {
  Kernel& whole = kernel_named(program, kernel);
  require(has_whole_waves(whole),
          "the blocks of {} do not persist, or its last wave is already apart", kernel);
  require(whole.cols.extent % 128 == 0, "{} columns do not make halves of whole panels",
          whole.cols.extent);
  Kernel halves = whole;
  Expr& extent = std::get<Loop>(whole.body.front()).extent;
  const Expr wave = Expr::variable(kMultiprocessors) / whole.cluster;
  const Expr last = extent % wave * less(extent % wave * 2, wave + 1);
  extent = extent - last;

  const Expr half = Expr::variable("half");
  Loop& blocks = std::get<Loop>(halves.body.front());
  blocks.body.insert(blocks.body.begin(),
                     Let{std::exchange(blocks.name, half.text()), extent + half / 2});
  blocks.extent = last * 2;
  narrow(halves, half % 2);
  // Each tensor has one writer, so the second kernel writes through another name.
  for (Store* store : find_all<Store>(halves.body)) {
    Tensor alias = program.tensor(store->to.buffer);
    alias.window = Window{alias.name};
    alias.name += "_last";
    store->to.buffer = program.declare(std::move(alias));
  }
  const Op& first = program.op(kernel);
  const auto next = program.ops.begin() + static_cast<ptrdiff_t>(position(program, first) + 1);
  program.ops.insert(next, {kernel + "_last", std::move(halves), false, first.stream});
}

}  // namespace lora::transforms
