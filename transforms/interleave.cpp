#include "transforms/interleave.hpp"

#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

namespace {

/// After `double_buffer` the body is: wait, barrier, the fetch, commit, the product.
constexpr int kFetch = 2;

bool fetches_first(const Loop& loop) {
  return is<Wait>(loop.body.front()) && is<If>(loop.body.at(kFetch));
}

Mma steps_of(Mma mma, int first, int count) {
  for (auto& [to, lhs, rhs] : mma.products) {
    lhs.cols = {lhs.cols.start + first, count};
    rhs.rows = {rhs.rows.start + first, count};
  }
  return mma;
}

}  // namespace

const About Interleave::about{
    .name = "interleave",
    .parameters = {"kernel", "loop", "depth"},
    .site = 2,
    .summary = "Does the first steps of an iteration's product before its copies are issued.",
    .needs = "A double-buffered loop, and a depth up to the iteration's.",
    .appeal = 0.6,
    .relieves = {Bottleneck::kOccupancy},
};

std::vector<Interleave> Interleave::candidates(const Program& program) {
  std::vector<Interleave> found;
  for (const Reduction& each : reductions(program)) {
    if (!fetches_first(each.loop) || !each.mma.instruction->on_tensor_cores()) continue;
    for (int steps = each.mma.instruction->k; steps <= each.mma.depth(); steps *= 2) {
      found.push_back({each.name, each.loop.name, steps});
    }
  }
  return found;
}

void Interleave::apply(Program& program) const {
  Loop& reduction = serial_loop(kernel_named(program, kernel), loop);
  require(fetches_first(reduction), "{} does not fetch ahead before its product", loop);
  Mma& whole = mma_in(reduction);
  require(depth <= whole.depth(), "an iteration has {} steps, not {}", whole.depth(), depth);

  const Mma early = steps_of(whole, 0, depth);
  const int remaining = whole.depth() - depth;
  replace(reduction.body, whole, remaining > 0 ? Body{steps_of(whole, depth, remaining)} : Body{});
  reduction.body.insert(reduction.body.begin() + kFetch, early);
}

}  // namespace lora::transforms
