#include <bit>

#include "ir/verifier.hpp"
#include "ir/walk.hpp"

namespace lora::ir {
namespace {

/// A thread's share of a register tile; more leaves no room for operands and addresses.
constexpr int kMaxElementsPerThread = 128;
constexpr int kLeastRegisters = 32;
constexpr int kMaxBoxRows = 256;

class KernelVerifier {
 public:
  KernelVerifier(const Kernel& kernel, const Program& program)
      : kernel_(kernel), program_(program) {}

  void check_resources(const Target& target) const {
    for (const Axis& axis : {kernel_.rows, kernel_.cols}) {
      require(axis.extent % (axis.warps * axis.spread.period()) == 0,
              "{} elements do not divide among {} warps of {} lanes with {} each", axis.extent,
              axis.warps, axis.spread.lanes, axis.spread.run);
    }
    require(kernel_.rows.spread.lanes * kernel_.cols.spread.lanes == kWarpSize,
            "the layout does not use each lane once");
    require(kernel_.launched_threads() <= kMaxThreads, "needs {} threads; a block has at most {}",
            kernel_.launched_threads(), kMaxThreads);
    require(kernel_.elements_per_thread() <= kMaxElementsPerThread,
            "needs {} registers a thread for one tile; the limit is {}",
            kernel_.elements_per_thread(), kMaxElementsPerThread);
    require(
        kernel_.resident == 1 || 4 * kernel_.register_limit() >=
                                     5 * std::max(kernel_.elements_per_thread(), kLeastRegisters),
        "{} blocks leave a thread only {} registers", kernel_.resident, kernel_.register_limit());
    require(kernel_.shared_bytes() <= target.shared_bytes,
            "needs {} bytes of shared memory; {} has {}", kernel_.shared_bytes(), target.name,
            target.shared_bytes);
    require(kernel_.ring == 0 || target.warpgroups, "{} has no tensor memory accelerator",
            target.name);
    for (const SharedTile& tile : kernel_.shared) {
      require(!tile.swizzled || tile.can_be_swizzled(),
              "rows of {} take {} bytes; a swizzle needs 32, 64 or a multiple of 128", tile.name,
              tile.pitch_bytes());
      require(tile.pitch_bytes() % kMaxAccessBytes == 0,
              "rows of {} take {} bytes, which is not a multiple of {}", tile.name,
              tile.pitch_bytes(), kMaxAccessBytes);
    }
  }

  void check_body(const Body& body, std::set<std::string> scope) const {
    for (const Statement& statement : body) {
      std::set<std::string> used;
      for_each_expr(statement, [&](const Expr& expr) { expr.collect_variables(used); });
      for (const std::string& name : used)
        require(scope.contains(name), "{} is not in scope", name);
      match(statement, [&](const auto& node) { check(node); });

      if (const auto* let = std::get_if<Let>(&statement)) scope.insert(let->name);
      if (const Body* inner = body_of(statement)) {
        std::set<std::string> inner_scope = scope;
        if (const auto* loop = std::get_if<Loop>(&statement)) inner_scope.insert(loop->name);
        if (is<Produce>(statement) || is<Consume>(statement)) inner_scope.insert(kSlot);
        check_body(*inner, std::move(inner_scope));
      }
    }
  }

 private:
  Type register_type(const std::string& name) const {
    return named(kernel_.registers, name, "register tile").type;
  }

  /// `run` is how many adjacent elements one thread handles.
  void check_vector(const View& view, int vector, int run) const {
    require(std::has_single_bit(static_cast<unsigned>(vector)) && run % vector == 0 &&
                vector * bytes(type_of(program_, kernel_, view)) <= kMaxAccessBytes,
            "{} is accessed {} elements at a time, but a thread has runs of {}", view.buffer,
            vector, run);
  }

  void check_transfer(const std::string& tile, const View& view, int vector) const {
    require(program_.tensor(view.buffer).type == register_type(tile), "{} and {} differ in type",
            tile, view.buffer);
    require(view.rows.extent == kernel_.rows.extent && view.cols.extent == kernel_.cols.extent,
            "the view of {} does not have the shape of {}", view.buffer, tile);
    check_vector(view, vector, kernel_.cols.spread.run);
  }

  void check(const Load& load) const { check_transfer(load.to, load.from, load.vector); }
  void check(const Store& store) const { check_transfer(store.from, store.to, store.vector); }

  void check(const Copy& copy) const {
    const SharedTile& tile = named(kernel_.shared, copy.to.buffer, "shared tile");
    require(tile.type == program_.tensor(copy.from.buffer).type, "{} and {} differ in type",
            tile.name, copy.from.buffer);
    require(copy.to.rows == Interval{0, tile.rows} && copy.to.cols == Interval{0, tile.cols} &&
                copy.from.rows.extent == tile.rows && copy.from.cols.extent == tile.cols,
            "the copy from {} does not fill {}", copy.from.buffer, tile.name);
    check_vector(copy.from, copy.vector, tile.cols);
    const int aligned = known_alignment(program_, program_.tensor(copy.from.buffer));
    const int access = std::min(copy.vector, aligned) * bytes(tile.type);
    require(copy.kind != Copy::Kind::kAsync || access >= 4,
            "cp.async moves at least 4 bytes; the copy to {} moves {}", tile.name, access);
    if (copy.kind != Copy::Kind::kBulk) return;
    require(aligned * bytes(tile.type) == kMaxAccessBytes,
            "the rows of {} need not start on {} bytes", copy.from.buffer, kMaxAccessBytes);
    require(tile.swizzled && tile.rows % 8 == 0 && tile.rows <= kMaxBoxRows,
            "a bulk copy fills a swizzled tile of 8 to {} rows in eights; {} has {}", kMaxBoxRows,
            tile.name, tile.rows);
  }

  void check(const Compute& compute) const {
    constexpr std::array<size_t, 4> kArity{0, 1, 2, 2};
    require(compute.operands.size() == kArity.at(static_cast<size_t>(compute.function)),
            "{} is computed from the wrong number of operands", compute.to);
    register_type(compute.to);
    for (const std::string& operand : compute.operands) register_type(operand);
  }

  void check(const Mma& mma) const {
    require(register_type(mma.to) == Type::kF32, "the accumulator {} is not f32", mma.to);
    require(!mma.products.empty(), "nothing is added to {}", mma.to);
    for (const auto& [lhs, rhs] : mma.products) {
      require(lhs.rows.extent == kernel_.rows.extent && rhs.cols.extent == kernel_.cols.extent &&
                  lhs.cols.extent == mma.depth() && rhs.rows.extent == mma.depth(),
              "{} @ {} does not have the shape of {}", lhs.buffer, rhs.buffer, mma.to);
      check_vector(rhs, mma.vector, kernel_.cols.spread.run);
    }
    if (mma.instruction->on_tensor_cores()) check_tensor_cores(mma, *mma.instruction);
  }

  void check_tensor_cores(const Mma& mma, const Instruction& instruction) const {
    require(instruction.operands == mma.precision, "{} cannot take a product in {}",
            instruction.name, name(mma.precision));
    for (const auto& [lhs, rhs] : mma.products) {
      require(kernel_.is_shared(lhs) && kernel_.is_shared(rhs),
              "{} needs its operands in shared memory", instruction.name);
    }
    require(mma.depth() % instruction.k == 0, "{} takes {} steps of k at once; the tile has {}",
            instruction.name, instruction.k, mma.depth());
    require(kernel_.rows.spread == instruction.accumulator.rows &&
                kernel_.cols.spread == instruction.accumulator.cols,
            "{} needs its own layout of the accumulator", instruction.name);
    const int cols = instruction.n * (instruction.feed == Feed::kMatrices ? 2 : 1);
    require(kernel_.rows.per_warp() % instruction.m == 0 && kernel_.cols.per_warp() % cols == 0,
            "{} needs a multiple of {} x {} for each warp, not {} x {}", instruction.name,
            instruction.m, cols, kernel_.rows.per_warp(), kernel_.cols.per_warp());
    if (instruction.feed != Feed::kDescriptors) return;
    require(mma.products.front().lhs.stage == Expr::variable(kSlot),
            "{} needs its operands from a producer warp", instruction.name);
    require(kernel_.rows.per_warp() == instruction.m && kernel_.cols.warps == 1 &&
                kernel_.rows.warps % kWarpgroupWarps == 0,
            "{} needs groups of {} warps that each have {} whole rows", instruction.name,
            kWarpgroupWarps, instruction.m);
  }

  template <class ControlOrSynchronization>
  void check(const ControlOrSynchronization& /*node*/) const {}

  const Kernel& kernel_;
  const Program& program_;
};

}  // namespace

void verify(const Kernel& kernel, const Program& program, const Target& target) {
  const KernelVerifier verifier(kernel, program);
  verifier.check_resources(target);
  const std::vector<std::string> sizes = program.sizes();
  verifier.check_body(kernel.body, {sizes.begin(), sizes.end()});
}

}  // namespace lora::ir
