#include "transforms/overlap.hpp"

#include "ir/dataflow.hpp"
#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

namespace {

/// An operation with all that it needs; those that need none of these; and the rest.
struct Partition {
  std::vector<size_t> needed, beside, after;
};

Partition partition(const Program& program, const Dataflow& dataflow, size_t op) {
  Partition parts{dataflow.cone(op), {}, {}};
  const auto is_needed = [&](size_t index) { return contains(parts.needed, index); };
  for (size_t index = 0; index < program.ops.size(); ++index) {
    if (is_needed(index)) continue;
    (any_of(dataflow.cone(index), is_needed) ? parts.after : parts.beside).push_back(index);
  }
  return parts;
}

}  // namespace

const About Overlap::about{
    .name = "overlap",
    .parameters = {"op", "launch"},
    .summary = "Runs an operation and all it needs on a second stream; `launch` is first or last.",
    .needs = "A lowered program on one stream, with an operation that is independent of this one.",
    .appeal = 0.3,
    .relieves = {Bottleneck::kFewBlocks},
};

std::vector<Overlap> Overlap::candidates(const Program& program) {
  std::vector<Overlap> found;
  if (!program.lowered() || uses_two_streams(program)) return found;
  const Dataflow dataflow(program);
  for (size_t index = 0; index < program.ops.size(); ++index) {
    if (partition(program, dataflow, index).beside.empty()) continue;
    for (const char* order : {"first", "last"}) found.push_back({program.ops[index].name, order});
  }
  return found;
}

void Overlap::apply(Program& program) const {
  require(launch == "first" || launch == "last", "launch is first or last, not {}", launch);
  require(program.lowered(), "some operations are not lowered yet");
  require(!uses_two_streams(program), "the second stream is already in use");
  const auto [needed, beside, after] =
      partition(program, Dataflow(program), position(program, program.op(op)));
  require(!beside.empty(), "no operation is independent of {}", op);

  for (const size_t index : needed) program.ops[index].stream = 1;
  std::vector<Op> ordered;
  for (const auto& group :
       launch == "first" ? std::array{needed, beside, after} : std::array{beside, needed, after}) {
    for (const size_t index : group) ordered.push_back(std::move(program.ops[index]));
  }
  program.ops = std::move(ordered);
}

}  // namespace lora::transforms
