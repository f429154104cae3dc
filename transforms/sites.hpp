// Finds the places that transformations apply to. Lookups by name refuse with the cause.
#pragma once

#include <string>
#include <vector>

#include "ir/program.hpp"
#include "ir/walk.hpp"

namespace lora::transforms {

/// The node of `op` if it is a `Node` and not yet lowered; otherwise null.
template <class Node>
const Node* unlowered(const ir::Op* op) {
  return op != nullptr && !op->lowered() ? std::get_if<Node>(&op->node) : nullptr;
}

/// Refuses unless `op` is a `Node`, called a `kind`, that is not yet lowered.
template <class Node>
Node& unlowered(ir::Program& program, const std::string& op, std::string_view kind) {
  ir::Op& found = program.op(op);
  require(!found.lowered(), "{} is already lowered", op);
  require(std::holds_alternative<Node>(found.node), "{} is not {}", op, kind);
  return std::get<Node>(found.node);
}

/// The plain matmul without an addend that computes `tensor` for one reader alone; otherwise null.
const ir::Matmul* absorbable_product(const ir::Program& program, const std::string& tensor);

/// Whether it sums over an input's few columns. In TF32 mode the library takes such a product in
/// f32 at some shapes.
bool is_short_product(const ir::Program& program, const ir::Matmul::Term& term);

bool is_transposed(const ir::Program& program, const std::string& tensor);

/// Whether a narrow kernel's tile is so small that it waits for its operands, not for its
/// arithmetic.
bool has_small_tile(const ir::Program& program, const ir::Kernel& kernel);

void insert_before(ir::Program& program, const std::string& op, ir::Op inserted);

/// The program's guard, which is added if there is none.
ir::Guard& guard(ir::Program& program);

/// Marks the program as rounding differently from the reference. A narrow one needs no guard for
/// that, so long as it rounds no more often.
void allow_rounding(ir::Program& program);

ir::Kernel& kernel_named(ir::Program& program, const std::string& name);
ir::Loop& serial_loop(ir::Kernel& kernel, const std::string& name);

/// The first Mma directly in `loop`, or in its Consume.
ir::Mma& mma_in(ir::Loop& loop);

/// The steps of a sum that an iteration of `loop` takes, if it takes `depth` in place of one.
ir::Interval deepened(const ir::Interval& step, const ir::Loop& loop, int depth);

/// Whether the loop's sums are taken out of the accumulators now and then.
bool is_promoted(const ir::Loop& loop);

/// Whether the blocks are still as `tile_blocks` leaves them: a loop down, around a loop across.
bool in_row_order(const ir::Kernel& kernel);

bool uses_tensor_cores(const ir::Kernel& kernel);

/// The shared tiles that are neither padded nor swizzled. Refuses if there are none.
std::vector<ir::SharedTile*> plain_shared_tiles(ir::Kernel& kernel);

/// `stem` in lower case, changed until no tile or variable of the kernel has that name.
std::string fresh_local(const ir::Kernel& kernel, const std::string& stem);

/// Calls `visit(name, kernel)` for each kernel.
template <class Visit>
void for_each_kernel(const ir::Program& program, Visit visit) {
  for (const ir::Op& op : program.ops) {
    if (const auto* kernel = std::get_if<ir::Kernel>(&op.node)) visit(op.name, *kernel);
  }
}

/// Whether the loop is as `stage_shared` leaves it: copies, a barrier, their uses and a barrier.
bool starts_with_copies(const ir::Loop& loop);

struct StagedBody {
  ir::Body copies, uses;
};

/// Gives the tiles of such a loop `stages`, and has it use `stage`. Returns its parts, without the
/// barriers.
StagedBody rotate_stages(ir::Kernel& kernel, ir::Loop& loop, int stages, const ir::Expr& stage,
                         ir::Copy::Kind kind);

/// A loop along a product's summed dimension.
struct Reduction {
  const std::string& name;  ///< Of the kernel.
  const ir::Kernel& kernel;
  const ir::Loop& loop;
  const ir::Mma& mma;

  bool fed_by_producer() const { return ir::is<ir::Produce>(loop.body.front()); }
  bool staged() const { return kernel.is_shared(mma.products.front().lhs); }
};

std::vector<Reduction> reductions(const ir::Program& program);

}  // namespace lora::transforms
