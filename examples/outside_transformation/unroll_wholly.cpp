// Adds a transformation from outside the project, and uses it in a sequence of actions.
#include "ir/printer.hpp"
#include "transforms/action.hpp"
#include "transforms/registry.hpp"
#include "transforms/sites.hpp"
#include "transforms/workload.hpp"

namespace {

using namespace lora;
using namespace lora::transforms;

/// Unrolls a loop whose length is known.
///
///   for k in 0..16
/// becomes
///   for k in 0..16 unroll(16)
struct UnrollWholly {
  std::string kernel, loop;

  static const About about;
  auto fields() { return std::tie(kernel, loop); }

  static std::vector<UnrollWholly> candidates(const ir::Program& program) {
    std::vector<UnrollWholly> found;
    for (const Reduction& each : reductions(program)) {
      if (each.loop.extent.constant() > each.loop.unroll)
        found.push_back({each.name, each.loop.name});
    }
    return found;
  }

  void apply(ir::Program& program) const {
    ir::Loop& target = serial_loop(kernel_named(program, kernel), loop);
    require(target.extent.constant().has_value(), "the length of {} depends on the inputs", loop);
    target.unroll = static_cast<int>(*target.extent.constant());
  }
};

const About UnrollWholly::about{
    .name = "unroll_wholly",
    .parameters = {"kernel", "loop"},
    .site = 2,
    .summary = "Unrolls a loop whose length is known.",
    .needs = "A serial loop of constant length.",
};

}  // namespace

int main() try {
  add_transformation(erase_type<UnrollWholly>(), /*before=*/"unroll");
  const Actions actions{Action::parse("tile_blocks(op=ABtX, rows=64, cols=64)"),
                        Action::parse("unroll_wholly(kernel=ABtX, loop=k)")};
  const ir::Program program =
      apply_all(actions, reference_program(kModes.front()), ir::kTargets.front());
  fmt::print("{}", ir::to_text(program.op("ABtX")));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
