#include "transforms/double_buffer.hpp"

#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

namespace {

bool starts_with_copies(const Loop& loop) { return is<Copy>(loop.body.front()); }

}  // namespace

const About DoubleBuffer::about{
    .name = "double_buffer",
    .parameters = {"kernel", "loop", "stages"},
    .site = 2,
    .summary = "Overlaps a loop's copies with its arithmetic, by cp.async.",
    .needs = "A staged loop with copies of at least 4 bytes, and room for `stages` of each tile.",
    .appeal = 0.95,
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
  require(stages >= 2, "it takes at least 2 stages to overlap");
  Kernel& target = kernel_named(program, kernel);
  Loop& reduction = serial_loop(target, loop);
  require(starts_with_copies(reduction), "{} does not start with copies to wait for", loop);

  // The body is the copies, a barrier, their uses and a last barrier.
  const Expr index = Expr::variable(loop);
  for_each_statement(reduction.body, [&](Statement& statement) {
    if (auto* copy = std::get_if<Copy>(&statement)) copy->async = true;
    for_each_view(statement, [&](View& view) {
      if (!target.is_shared(view)) return;
      view.stage = index % stages;
      find_named(target.shared, view.buffer)->stages = stages;
    });
  });
  const auto barrier = std::find_if(reduction.body.begin(), reduction.body.end(), is<Barrier>);
  const Body copies(reduction.body.begin(), barrier);
  const auto fetch = [&](const Expr& iteration) {
    // An empty group is committed past the end, so that the count to wait for stays the same.
    return Body{If{less(iteration, reduction.extent), substitute(copies, loop, iteration)},
                Commit{}};
  };

  const std::string first = fresh_local(target, loop + "_first");
  const Loop prologue{first, stages - 1, fetch(Expr::variable(first)), Loop::Binding::kSerial,
                      stages - 1};
  Body body{Wait{stages - 2}, Barrier{}};
  const Body ahead = fetch(index + (stages - 1));
  body.insert(body.end(), ahead.begin(), ahead.end());
  body.insert(body.end(), barrier + 1, reduction.body.end() - 1);
  reduction.body = std::move(body);
  replace(target.body, reduction, {prologue, reduction});
}

}  // namespace lora::transforms
