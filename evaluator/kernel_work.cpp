#include "evaluator/kernel_work.hpp"

#include <cmath>
#include <numeric>

#include "ir/walk.hpp"

namespace lora::evaluator {

using namespace ir;

namespace {

constexpr double kSchedulers = 4;
constexpr int kBankBytes = 128;
constexpr double kSectorBytes = 32;
constexpr double kMemoryLatency = 800;
constexpr double kBarrierLatency = 300;
/// From one of a warp's loads or stores of global memory to its next, however wide they are.
constexpr double kAccessGap = 40;
/// The instructions that find one access's addresses and bounds.
constexpr double kAddressing = 24;
/// wgmma by itself, over the rate that cuBLAS keeps up through a whole product.
constexpr double kWarpgroupLead = 1.27;
/// From one group of wgmma to the next.
constexpr double kWarpgroupGap = 60;
/// The share of outputs that a repair selects on unit-variance inputs: usually, and at most.
constexpr double kUsualShare = 0.012;
constexpr double kLargestShare = 0.017;

class Counter {
 public:
  Counter(const Program& program, const Kernel& kernel, const Target& target, const Bindings& sizes)
      : program_(program), kernel_(kernel), target_(target), sizes_(sizes) {
    count(kernel.body, 1);
  }

  const Work& work() const { return work_; }

 private:
  void count(const Body& body, double times) {
    for (const Statement& statement : body) {
      match(statement, [&](const auto& node) { count(node, times); });
    }
  }

  double value(const Expr& size) const { return static_cast<double>(size.evaluate(sizes_)); }
  double element_bytes(const View& view) const { return bytes(type_of(program_, kernel_, view)); }
  double tile_bytes(const View& view) const {
    return element_bytes(view) * view.rows.extent * view.cols.extent;
  }
  double warps() const { return 1.0 * kernel_.threads() / kWarpSize; }
  double area() const { return 1.0 * kernel_.rows.extent * kernel_.cols.extent; }

  /// While warps that issue wgmma do anything else, the tensor cores wait, unless they take turns.
  void busy(double& pipe, double cycles) {
    const bool stalls = kernel_.ring > 0 && kernel_.slots == 0;
    (stalls ? work_.latency : pipe) +=
        stalls && in_long_sum_ && kernel_.staggered ? cycles / 3 : cycles;
  }
  void issue(double per_thread, double times) {
    busy(work_.issue, times * per_thread * warps() / kSchedulers);
  }

  int usable(const View& view, int vector) const {
    if (kernel_.is_shared(view)) return vector;
    const Tensor& tensor = program_.tensor(view.buffer);
    return (tensor.by_columns ? tensor.rows : tensor.cols).evaluate(sizes_) % vector == 0 ||
                   (tensor.window && vector <= known_alignment(program_, tensor))
               ? vector
               : 1;
  }

  /// How many times slower than the banks allow a column of 16-byte chunks is read.
  double conflicts(const View& view) const {
    const SharedTile& tile = *find_named(kernel_.shared, view.buffer);
    return tile.swizzled ? 1 : 1.0 * std::gcd(tile.pitch_bytes(), kBankBytes) / kMaxAccessBytes;
  }

  /// Counts the accesses of a warp that is spread so along the view's lines. Returns what share of
  /// the sectors that each touches it uses.
  double transfer(const View& view, int vector, const Spread& along, double times) {
    const int width = usable(view, vector);
    const double accesses = 1.0 * view.rows.extent * view.cols.extent / width;
    const double span = along.period() * element_bytes(view);
    const double lines = 1.0 * kWarpSize / along.lanes * std::ceil(span / kBankBytes);
    issue(3 * accesses / kernel_.threads(), times);
    busy(work_.shared, times * lines * accesses / kWarpSize);
    work_.bytes += times * tile_bytes(view);
    const double touched = std::max(span, kSectorBytes) + (width < vector ? kSectorBytes : 0);
    return width * along.lanes * element_bytes(view) / touched;
  }

  /// Beside a producer, the time on the pipes is counted as waiting already.
  void wait_in_turn(const View& view, int vector, double times) {
    if (kernel_.ring == 0)
      work_.latency += times * kAccessGap * kernel_.elements_per_thread() / usable(view, vector);
  }

  void count(const Load& load, double times) {
    wait_in_turn(load.from, load.vector, times);
    transfer(load.from, load.vector, load.transposes ? kernel_.rows.spread : kernel_.cols.spread,
             times);
    // Loads of several layers are in flight together.
    work_.latency += load.from.stage == 0 ? times * kMemoryLatency : 0;
  }

  void count(const Store& store, double times) {
    if (kernel_.slots > 0) return;
    const Spread along =
        is_by_columns(program_, kernel_, store.to) ? kernel_.rows.spread : kernel_.cols.spread;
    const int run = usable(store.to, 4);
    wait_in_turn(store.to, store.staged ? run : store.vector, times);
    // L1 gathers partial loads, but each partial store travels to L2 by itself.
    const double share = store.staged
                             ? transfer(store.to, run, {run, Store::kStagedCols / run}, times)
                             : transfer(store.to, store.vector, along, times);
    if (store.staged) busy(work_.shared, times * tile_bytes(store.to) / kBankBytes);
    work_.bytes += times * tile_bytes(store.to) * (1 / share - 1);
  }

  void count(const Survey& survey, double times) {
    const Axis& lines = survey.columns ? kernel_.cols : kernel_.rows;
    const Axis& along = survey.columns ? kernel_.rows : kernel_.cols;
    const double shuffles = 4 * lines.per_thread() * std::log2(along.spread.lanes);
    issue(5 * kernel_.elements_per_thread() + 2 * shuffles, times);
    work_.shared += times * shuffles * warps();
    if (along.warps > 1) work_.latency += times * kBarrierLatency;
  }

  void count(const Produce& produce, double times) {
    for (const Copy* copy : find_all<Copy>(produce.body)) {
      work_.bytes += times * tile_bytes(copy->from) / (copy->multicast ? kernel_.cluster : 1);
      if (kernel_.slots > 0) work_.shared += times * tile_bytes(copy->from) / kBankBytes;
    }
    work_.latency += times * kMemoryLatency / std::pow(kernel_.ring - 1, 4);
    work_.fetching += times * kMemoryLatency / kernel_.ring;
  }

  void count(const Consume& consume, double times) { count(consume.body, times); }

  void count(const Copy& copy, double times) {
    const View from = as_stored(program_, kernel_, copy.from);
    const int run = usable(copy.from, copy.vector);
    transfer(copy.from, copy.vector, {run, std::clamp(from.cols.extent / run, 1, kWarpSize)},
             times);
    // A request for part of a line costs more than that part.
    const double row_bytes = from.cols.extent * element_bytes(from);
    work_.bytes += times * from.rows.extent * std::max(0.0, kBankBytes - row_bytes) / 3;
    const int stages = find_named(kernel_.shared, copy.to.buffer)->stages;
    const double accesses = 1.0 * from.rows.extent * from.cols.extent / run / kernel_.threads();
    // The compiler cannot keep the addresses of many accesses, or of single elements.
    if (accesses > Copy::kBatch || run < copy.vector) issue(kAddressing * accesses, times);
    const double waits = copy.kind == Copy::Kind::kPlain ? std::ceil(accesses / Copy::kBatch) : 1;
    work_.latency += times * waits * kMemoryLatency / std::pow(stages, 4);
    work_.fetching += times * kMemoryLatency / stages / 2;
  }

  void count(const Compute& /*compute*/, double times) {
    issue(kernel_.elements_per_thread(), times);
  }
  void count(const Rescale& /*rescale*/, double times) {
    issue(2 * kernel_.elements_per_thread(), times);
    work_.latency += times * kMemoryLatency;
  }
  void count(const Barrier& /*barrier*/, double times) { work_.latency += times * kBarrierLatency; }

  void count(const Select& select, double times) {
    passes_ = std::ceil(kLargestShare * area() / (kernel_.threads() * kernel_.slots));
    work_.latency += times * (4 + area() / 64 / kernel_.threads()) * kMemoryLatency;
    count(select.body, times * passes_);
  }

  void count_selected(const Mma& mma, double times) {
    const double steps = times / passes_ * mma.depth() * kUsualShare * area() / kWarpSize;
    const View& lhs = mma.products.front().lhs;
    const double rotated = mma.depth() * bytes(Type::kF32) < kBankBytes ? 2 : 1;
    const double slowdown = mma.instruction == kRotatedFma ? rotated
                            : kernel_.is_shared(lhs)       ? 4 * conflicts(lhs)
                                                           : 32;
    // With fewer outputs than threads, warps idle and the others have no loads to overlap.
    const double sparseness = std::max(0.0, 1.2 - kUsualShare * area() / kernel_.threads());
    work_.shared += 2 * steps * slowdown * (1 + sparseness / 2);
    work_.issue += 5 * steps / kSchedulers;
    // Each output's terms are added one after another.
    work_.latency += 8 * steps / warps() / kSchedulers;
    if (!kernel_.is_shared(lhs)) work_.latency += times * kMemoryLatency;
  }

  void count(const Mma& mma, double times) {
    if (kernel_.slots > 0) return count_selected(mma, times);
    const Instruction& instruction = *mma.instruction;
    const double terms = times * mma.depth() * area() * static_cast<double>(mma.products.size());
    if (instruction.feed == Feed::kDescriptors) {
      // Each instruction reads its operands from shared memory, so narrow ones are less efficient.
      // A lone product also shares that bandwidth with copies of all that it reads.
      const double copies =
          mma.products.size() > 1 ? 0 : std::clamp(51.2 / kernel_.cols.extent - 0.2, 0.0, 0.2);
      const double narrowness = 1 + std::pow(32.0 / kernel_.cols.extent, 2) + copies;
      work_.math += narrowness * terms * bytes(mma.precision) / 2 /
                    (kWarpgroupLead * target_.library_per_clock);
      work_.latency += times * kWarpgroupGap * (warps() > kWarpgroupWarps ? 1 : 3);
      return;
    }
    const bool on_tensor_cores = instruction.on_tensor_cores();
    const int volume = on_tensor_cores ? instruction.m * instruction.n * instruction.k : kWarpSize;
    const double narrow_rate = is_integer(mma.precision)
                                   ? target_.i8_per_clock
                                   : 2.0 * target_.mma_per_clock / bytes(mma.precision);
    work_.math += terms / (on_tensor_cores ? narrow_rate : target_.fma_per_clock);
    work_.issue += terms / volume / kSchedulers;
    count_operands(mma, times);
  }

  void count_operands(const Mma& mma, double times) {
    const Instruction& instruction = *mma.instruction;
    const bool on_tensor_cores = instruction.on_tensor_cores();
    const double steps = times * mma.depth();
    double registers = 0;
    const auto read = [&](const View& view, const Axis& axis, int vector) {
      const bool converts =
          type_of(program_, kernel_, view) != (on_tensor_cores ? mma.precision : Type::kF32);
      const double words =
          on_tensor_cores ? axis.per_warp() * element_bytes(view) / kBankBytes : axis.per_thread();
      const double loads = words / vector;
      registers += words * instruction.k;
      issue(loads + (converts ? words : 0), steps);
      if (kernel_.is_shared(view)) {
        work_.shared += steps * warps() * (on_tensor_cores ? words * conflicts(view) : loads);
        return;
      }
      work_.shared += 2 * steps * warps() * loads;
      work_.bytes += times * tile_bytes(view);
      work_.latency += times * kMemoryLatency * (kernel_.ring > 0 ? 4 : 1);
    };
    const int matrices = instruction.feed == Feed::kMatrices ? 4 : 1;
    for (const View& view : left_operands(mma)) {
      read(view, kernel_.rows, !on_tensor_cores && kernel_.is_shared(view) ? 4 : matrices);
    }
    for (const View& view : right_operands(mma)) {
      read(view, kernel_.cols, on_tensor_cores ? matrices : usable(view, mma.vector));
    }
    hold_operands(mma, registers);
  }

  void hold_operands(const Mma& mma, double registers) {
    // Beside wgmma a short sum holds few operands at a time, but the compiler keeps every swizzled
    // address.
    if (kernel_.ring > 0 && !in_long_sum_) {
      const SharedTile* tile = find_named(kernel_.shared, mma.products.front().rhs.buffer);
      registers = tile != nullptr && tile->swizzled ? 2 * kernel_.cols.per_thread() : 0;
    }
    work_.operand_registers[&mma] = registers;
  }

  // Nearly always taken.
  void count(const If& branch, double times) { count(branch.body, times); }
  void count(const Every& every, double times) { count(every.body, times / value(every.period)); }

  void count(const Loop& loop, double times) {
    const double extent = value(loop.extent);
    const bool serial = loop.binding == Loop::Binding::kSerial;
    work_.blocks *= serial ? 1 : extent;
    // A block that starts has nothing in flight.
    if (loop.binding == Loop::Binding::kBlockX)
      work_.latency += (kernel_.ring > 0 ? 3 : 1) * kMemoryLatency;
    in_long_sum_ = serial && !loop.extent.constant();
    count(loop.body, serial ? times * extent : times);
    in_long_sum_ = false;
  }

  template <class Free>
  void count(const Free& /*node*/, double /*times*/) {}

  const Program& program_;
  const Kernel& kernel_;
  const Target& target_;
  const Bindings& sizes_;
  Work work_;
  bool in_long_sum_ = false;
  double passes_ = 1;
};

}  // namespace

Work count_work(const Program& program, const Kernel& kernel, const Target& target,
                const Bindings& sizes) {
  return Counter(program, kernel, target, sizes).work();
}

}  // namespace lora::evaluator
