#include "transforms/share_ring.hpp"

#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

namespace {

const Loop* ring_loop(const Kernel& kernel) {
  for (const Loop* loop : find_all<Loop>(kernel.body)) {
    if (is<Produce>(loop->body.front())) return loop;
  }
  return nullptr;
}

/// Whether it does no more than add one product.
bool is_simple(const Loop& loop) {
  const std::vector<const Mma*> all = find_all<Mma>(loop.body);
  return all.size() == 1 && all.front()->products.size() == 1 && !all.front()->apart &&
         find_all<Every>(loop.body).empty() && find_all<Wait>(loop.body).empty();
}

/// The tensor behind an operand. Any shared tile that was in between is given up.
View unstage(Kernel& kernel, const Loop& loop, const View& operand) {
  for (const Copy* copy : find_all<Copy>(loop.body)) {
    if (copy->to.buffer != operand.buffer) continue;
    std::erase_if(kernel.shared,
                  [&](const SharedTile& tile) { return tile.name == operand.buffer; });
    return copy->from;
  }
  return operand;
}

}  // namespace

const About ShareRing::about{
    .name = "share_ring",
    .parameters = {"kernel", "loop"},
    .site = 2,
    .summary = "Feeds a second sum through the kernel's ring.",
    .needs =
        "A kernel of 16-bit tensors with a ring, and a loop whose operands are aligned and laid "
        "out like those of the ring.",
    .appeal = 0.9,
    .relieves = {Bottleneck::kOccupancy, Bottleneck::kTensorPipe},
};

std::vector<ShareRing> ShareRing::candidates(const Program& program) {
  std::vector<ShareRing> found;
  for (const Reduction& each : reductions(program)) {
    if (program.narrow() && each.kernel.ring > 0 && !each.fed_by_producer() &&
        each.loop.extent.constant() && is_simple(each.loop))
      found.push_back({each.name, each.loop.name});
  }
  return found;
}

void ShareRing::apply(Program& program) const {
  Kernel& target = kernel_named(program, kernel);
  require(program.narrow(), "a sum of f32 tensors must keep its instruction");
  require(ring_loop(target) != nullptr, "{} has no ring", kernel);
  Loop joined = *ring_loop(target);
  Loop& own = serial_loop(target, loop);
  require(!is<Produce>(own.body.front()), "{} is already fed by the producer", loop);
  require(is_simple(own) && is_simple(joined), "{} and {} do not each add just one product", loop,
          joined.name);
  const Mma::Product product = mma_in(own).products.front();
  View lhs = unstage(target, own, product.lhs);
  View rhs = unstage(target, own, product.rhs);
  Mma& mma = mma_in(joined);
  const Expr length = program.tensor(lhs.buffer).cols;
  require(length.constant().has_value(), "{} is a long sum", loop);
  lhs.cols = rhs.rows = {lhs.cols.start.substitute(loop, 0) + Expr::variable(loop) * mma.depth(),
                         mma.depth(), true};
  mma.products.front().to = product.to;
  for (Copy* copy : find_all<Copy>(joined.body)) {
    copy->from = copy->to.buffer == mma.products.front().lhs.buffer ? lhs : rhs;
    require(is_by_columns(program, target, copy->from) == is_by_columns(program, target, copy->to),
            "{} is not laid out like {}", copy->from.buffer, copy->to.buffer);
  }
  own = {loop, ceil_div(length, mma.depth()), joined.body};
}

}  // namespace lora::transforms
