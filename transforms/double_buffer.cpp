#include "transforms/double_buffer.hpp"

#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

const About DoubleBuffer::about{
    .name = "double_buffer",
    .parameters = {"kernel", "loop", "stages"},
    .site = 2,
    .summary = "Overlaps a loop's copies with its arithmetic, by cp.async.",
    .needs = "A staged loop with copies of at least 4 bytes, and room for `stages` of each tile.",
    .appeal = 0.95,
    .relieves = {Bottleneck::kOccupancy},
};

std::vector<DoubleBuffer> DoubleBuffer::candidates(const Program& program) {
  std::vector<DoubleBuffer> found;
  for (const Reduction& each : reductions(program)) {
    if (!starts_with_copies(each.loop) || each.loop.extent == 1) continue;
    for (int count = 2; count <= 5; ++count) found.push_back({each.name, each.loop.name, count});
  }
  return found;
}

void DoubleBuffer::apply(Program& program) const {
  Kernel& target = kernel_named(program, kernel);
  Loop& reduction = serial_loop(target, loop);
  const Expr index = Expr::variable(loop);
  const StagedBody parts =
      rotate_stages(target, reduction, stages, index % stages, Copy::Kind::kAsync);
  const auto fetch = [&](const Expr& iteration) {
    // An empty group is committed past the end, so that the count to wait for stays the same.
    return Body{If{less(iteration, reduction.extent), substitute(parts.copies, loop, iteration)},
                Commit{}};
  };

  const std::string first = fresh_local(target, loop + "_first");
  const Loop prologue{first, stages - 1, fetch(Expr::variable(first)), Loop::Binding::kSerial,
                      stages - 1};
  Body body{Wait{stages - 2}, Barrier{}};
  const Body ahead = fetch(index + (stages - 1));
  body.insert(body.end(), ahead.begin(), ahead.end());
  body.insert(body.end(), parts.uses.begin(), parts.uses.end());
  reduction.body = std::move(body);
  replace(target.body, reduction, {prologue, reduction});
}

}  // namespace lora::transforms
