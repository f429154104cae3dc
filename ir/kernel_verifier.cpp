#include <bit>

#include "ir/library_order.hpp"
#include "ir/verifier.hpp"
#include "ir/walk.hpp"

namespace lora::ir {
namespace {

/// A thread's share of a register tile; more leaves no room for operands and addresses.
constexpr int kMaxElementsPerThread = 128;
constexpr int kLeastRegisters = 32;
constexpr int kMaxBoxRows = 256;
/// A selected element is named by two bytes.
constexpr int kMaxSelectedSide = 256;

class KernelVerifier {
 public:
  KernelVerifier(const Kernel& kernel, const Program& program)
      : kernel_(kernel), program_(program) {}

  void check_layout() const {
    if (kernel_.slots > 0) return check_selection();
    for (const Axis& axis : {kernel_.rows, kernel_.cols}) {
      require(axis.extent % (axis.warps * axis.spread.period()) == 0,
              "{} elements do not divide among {} warps of {} lanes with {} each", axis.extent,
              axis.warps, axis.spread.lanes, axis.spread.run);
    }
    require(kernel_.rows.spread.lanes * kernel_.cols.spread.lanes == kWarpSize,
            "the layout does not use each lane once");
  }

  void check_resources(const Target& target) const {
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
    require(!kernel_.lends_registers ||
                (kernel_.threads() % (kWarpgroupWarps * kWarpSize) == 0 &&
                 kernel_.threads() > kWarpgroupWarps * kWarpSize && kernel_.resident == 1),
            "registers are lent to two or more groups of {} warps, in one resident block",
            kWarpgroupWarps);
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
  void check_selection() const {
    require(kernel_.rows.extent <= kMaxSelectedSide && kernel_.cols.extent <= kMaxSelectedSide &&
                kernel_.cols.extent % kPieceAlignment == 0,
            "a selection takes a tile of at most {0} x {0}, whose width is a multiple of {1}",
            kMaxSelectedSide, kPieceAlignment);
  }

  bool by_columns(const View& view) const { return is_by_columns(program_, kernel_, view); }

  /// How many elements that are adjacent in the view's memory one thread has.
  int run_in(const View& view) const {
    return (by_columns(view) ? kernel_.rows : kernel_.cols).spread.run;
  }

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
    check_vector(view, vector, run_in(view));
  }

  void check(const Load& load) const {
    check_transfer(load.to, load.transposes ? transposed(load.from) : load.from, load.vector);
    require(!load.transposes || load.vector == 1, "{} is transposed an element at a time",
            load.from.buffer);
  }

  void check(const Store& store) const {
    check_transfer(store.from, store.to, store.vector);
    require(!store.staged ||
                (kernel_.rows.spread == kAcrossQuads && kernel_.cols.spread == within_quad(2) &&
                 kernel_.cols.per_warp() % Store::kStagedCols == 0 && !by_columns(store.to)),
            "a staged store needs the tensor cores' layout, a multiple of {} columns for each "
            "warp, and a tensor in rows",
            Store::kStagedCols);
  }

  void check(const Copy& copy) const {
    const SharedTile& tile = named(kernel_.shared, copy.to.buffer, "shared tile");
    require(tile.type == program_.tensor(copy.from.buffer).type, "{} and {} differ in type",
            tile.name, copy.from.buffer);
    const View to = as_stored(program_, kernel_, copy.to);
    const View from = as_stored(program_, kernel_, copy.from);
    require(to.rows == Interval{0, tile.rows} && to.cols == Interval{0, tile.cols} &&
                from.rows.extent == tile.rows && from.cols.extent == tile.cols &&
                by_columns(to) == by_columns(from),
            "the copy from {} does not fill {}", copy.from.buffer, tile.name);
    check_vector(copy.from, copy.vector, tile.cols);
    const int aligned = known_alignment(program_, program_.tensor(copy.from.buffer));
    const int access = std::min(copy.vector, aligned) * bytes(tile.type);
    require(copy.kind != Copy::Kind::kAsync || access >= 4,
            "cp.async moves at least 4 bytes; the copy to {} moves {}", tile.name, access);
    if (copy.kind != Copy::Kind::kBulk) return;
    require(aligned * bytes(tile.type) == kMaxAccessBytes,
            "the rows of {} need not start on {} bytes", copy.from.buffer, kMaxAccessBytes);
    require(!copy.multicast || tile.rows % (8 * kernel_.cluster) == 0,
            "the {} rows of {} do not divide among {} blocks in eights", tile.rows, tile.name,
            kernel_.cluster);
    const bool one_panel = tile.plain() && tile.cols == tile.panel_cols();
    require((tile.swizzled || one_panel) && tile.rows % 8 == 0 && tile.rows <= kMaxBoxRows,
            "a bulk copy fills a swizzled tile of 8 to {} rows in eights; {} has {}", kMaxBoxRows,
            tile.name, tile.rows);
  }

  void check(const Compute& compute) const {
    constexpr std::array<size_t, 7> kArity{0, 1, 2, 2, 2, 2, 1};
    require(compute.operands.size() == kArity.at(static_cast<size_t>(compute.function)),
            "{} is computed from the wrong number of operands", compute.to);
    register_type(compute.to);
    for (const std::string& operand : compute.operands) register_type(operand);
  }

  void check(const Mma& mma) const {
    require(!mma.products.empty(), "a product has no operands");
    for (const auto& [to, lhs, rhs] : mma.products) {
      require(register_type(to) == sum_type(mma.precision), "the accumulator {} is not {}", to,
              name(sum_type(mma.precision)));
      require(!mma.instruction->needs_rhs_by_columns() || by_columns(rhs),
              "{} needs {} stored by columns", mma.instruction->name, rhs.buffer);
      require(!mma.instruction->needs_rhs_by_columns() || !by_columns(lhs),
              "{} needs {} stored by rows", mma.instruction->name, lhs.buffer);
      require(lhs.rows.extent == kernel_.rows.extent && rhs.cols.extent == kernel_.cols.extent &&
                  lhs.cols.extent == mma.depth() && rhs.rows.extent == mma.depth(),
              "{} @ {} does not have the shape of {}", lhs.buffer, rhs.buffer, to);
      check_vector(rhs, mma.vector, by_columns(rhs) ? 1 : kernel_.cols.spread.run);
    }
    if (mma.instruction->on_tensor_cores()) check_tensor_cores(mma, *mma.instruction);
    require(!mma.apart || (kernel_.slots == 0 && mma.instruction->feed != Feed::kDescriptors),
            "{} cannot sum a few columns at a time here", mma.instruction->name);
    if (mma.instruction == kRotatedFma) check_rotation(mma);
  }

  void check_rotation(const Mma& mma) const {
    for (const auto& [to, lhs, rhs] : mma.products) {
      for (const View& view : {lhs, rhs}) {
        const SharedTile* tile = find_named(kernel_.shared, view.buffer);
        require(tile != nullptr && tile->plain() && tile->type == Type::kF32 &&
                    tile->cols == mma.depth() && (tile->cols == 16 || tile->cols == 32),
                "{} needs plain shared tiles of f32, 16 or 32 steps deep", mma.instruction->name);
      }
    }
  }

  void check(const Survey& survey) const {
    register_type(survey.tile);
    require(contains(program_.inputs, survey.from.buffer), "{} is not an input",
            survey.from.buffer);
  }

  void check_tensor_cores(const Mma& mma, const Instruction& instruction) const {
    require(instruction.operands == mma.precision, "{} cannot take a product in {}",
            instruction.name, name(mma.precision));
    require(kernel_.slots == 0, "{} computes whole tiles, not a selection", instruction.name);
    for (const auto& [to, lhs, rhs] : mma.products) {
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
  verifier.check_layout();
  verifier.check_resources(target);
  std::set<std::string> scope;
  for (const auto& [size, value] : uniform_sizes(program, 1)) scope.insert(size);
  verifier.check_body(kernel.body, std::move(scope));
}

}  // namespace lora::ir
