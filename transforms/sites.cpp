#include "transforms/sites.hpp"

#include <boost/algorithm/string/case_conv.hpp>

#include "ir/dataflow.hpp"

namespace lora::transforms {

using namespace ir;

namespace {

template <class L>
ConstLike<Mma, L>* first_mma(L& loop) {
  for (auto& statement : loop.body) {
    if (auto* mma = std::get_if<Mma>(&statement)) return mma;
    if (auto* consume = std::get_if<Consume>(&statement)) return first_mma(*consume);
  }
  return nullptr;
}

}  // namespace

const Matmul* absorbable_product(const Program& program, const std::string& tensor) {
  const auto* matmul = unlowered<Matmul>(absorbable_producer(program, tensor));
  return matmul != nullptr && matmul->plain() && !matmul->addend ? matmul : nullptr;
}

bool is_transposed(const Program& program, const std::string& tensor) {
  const std::optional<Window>& window = program.tensor(tensor).window;
  return window && window->transposed;
}

bool has_small_tile(const Program& program, const Kernel& kernel) {
  constexpr int kSmallArea = 4096;
  return program.narrow() && kernel.rows.extent * kernel.cols.extent <= kSmallArea;
}

bool is_short_product(const Program& program, const Matmul::Term& term) {
  return contains(program.inputs, term.lhs) && program.tensor(term.lhs).cols.constant();
}

void insert_before(Program& program, const std::string& op, Op inserted) {
  const auto index = static_cast<ptrdiff_t>(position(program, program.op(op)));
  program.ops.insert(program.ops.begin() + index, std::move(inserted));
}

Guard& guard(Program& program) { return program.guard ? *program.guard : program.guard.emplace(); }

void allow_rounding(Program& program) {
  if (!program.narrow()) guard(program).rounds_freely = true;
}

Kernel& kernel_named(Program& program, const std::string& name) {
  auto* kernel = std::get_if<Kernel>(&named(program.ops, name, "kernel").node);
  if (kernel == nullptr) refuse("{} is not a kernel", name);
  return *kernel;
}

Loop& serial_loop(Kernel& kernel, const std::string& name) {
  for (Loop* loop : find_all<Loop>(kernel.body)) {
    if (loop->name == name && loop->binding == Loop::Binding::kSerial) return *loop;
  }
  refuse("there is no serial loop named {}", name);
}

Mma& mma_in(Loop& loop) {
  Mma* mma = first_mma(loop);
  if (mma == nullptr) refuse("the loop {} adds no product", loop.name);
  return *mma;
}

Interval deepened(const Interval& step, const Loop& loop, int depth) {
  const Expr index = Expr::variable(loop.name);
  const bool whole = loop.extent.is_multiple_of(depth);
  require(whole || step.start == index || loop.extent.constant(),
          "{} steps would run on into the next part of the sum", depth);
  return {step.start.substitute(loop.name, index * depth), depth, step.clipped || !whole};
}

bool is_promoted(const Loop& loop) { return !find_all<Every>(loop.body).empty(); }

bool in_row_order(const Kernel& kernel) {
  return std::get<Loop>(kernel.body.front()).binding == Loop::Binding::kBlockY;
}

bool uses_tensor_cores(const Kernel& kernel) {
  return any_of(find_all<Mma>(kernel.body),
                [](const Mma* mma) { return mma->instruction->on_tensor_cores(); });
}

std::vector<SharedTile*> plain_shared_tiles(Kernel& kernel) {
  std::vector<SharedTile*> tiles;
  for (SharedTile& tile : kernel.shared) {
    if (tile.plain()) tiles.push_back(&tile);
  }
  require(!tiles.empty(), "the kernel has no shared tile in plain rows");
  return tiles;
}

std::string fresh_local(const Kernel& kernel, const std::string& stem) {
  return fresh_name(boost::to_lower_copy(stem), [&](const std::string& name) {
    const auto has_name = [&](const auto* node) { return node->name == name; };
    return find_named(kernel.registers, name) != nullptr ||
           find_named(kernel.shared, name) != nullptr ||
           any_of(find_all<Loop>(kernel.body), has_name) ||
           any_of(find_all<Let>(kernel.body), has_name);
  });
}

bool starts_with_copies(const Loop& loop) { return is<Copy>(loop.body.front()); }

StagedBody rotate_stages(Kernel& kernel, Loop& loop, int stages, const Expr& stage,
                         Copy::Kind kind) {
  require(stages >= 2, "it takes at least 2 stages to overlap");
  require(starts_with_copies(loop), "{} does not start with copies to wait for", loop.name);
  for_each_statement(loop.body, [&](Statement& statement) {
    if (auto* copy = std::get_if<Copy>(&statement)) copy->kind = kind;
    for_each_view(statement, [&](View& view) {
      if (!kernel.is_shared(view)) return;
      view.stage = stage;
      find_named(kernel.shared, view.buffer)->stages = stages;
    });
  });
  const auto barrier = std::find_if(loop.body.begin(), loop.body.end(), is<Barrier>);
  return {{loop.body.begin(), barrier}, {barrier + 1, loop.body.end() - 1}};
}

std::vector<Reduction> reductions(const Program& program) {
  std::vector<Reduction> found;
  for_each_kernel(program, [&](const std::string& name, const Kernel& kernel) {
    for (const Loop* loop : find_all<Loop>(kernel.body)) {
      if (const Mma* mma = first_mma(*loop)) found.push_back({name, kernel, *loop, *mma});
    }
  });
  return found;
}

}  // namespace lora::transforms
