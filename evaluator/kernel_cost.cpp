#include "evaluator/kernel_cost.hpp"

#include <cmath>
#include <numeric>

#include "ir/walk.hpp"

namespace lora::evaluator {

using namespace ir;

namespace {

constexpr double kSchedulers = 4;
constexpr int kBankBytes = 128;
constexpr double kMemoryLatency = 800;
constexpr double kBarrierLatency = 300;
constexpr double kAddressRegisters = 16;
/// What the compiler takes beyond the tiles, if it may.
constexpr double kSpareRegisters = 40;
/// The share of the lesser pipes' work that does not hide behind the busiest.
constexpr double kExposed = 0.12;
/// wgmma by itself, over the rate that cuBLAS keeps up through a whole product.
constexpr double kWarpgroupLead = 1.25;

/// One block's work. All but the bytes are in cycles of a multiprocessor.
struct Work {
  double blocks = 1;
  double math = 0, issue = 0, shared = 0, latency = 0;
  double bytes = 0;
  double operand_registers = 0;
  double accumulators = 1;
};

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

  double element_bytes(const View& view) const { return bytes(type_of(program_, kernel_, view)); }
  double tile_bytes(const View& view) const {
    return element_bytes(view) * view.rows.extent * view.cols.extent;
  }
  double warps() const { return 1.0 * kernel_.threads() / kWarpSize; }
  void issue(double per_thread, double times) {
    work_.issue += times * per_thread * warps() / kSchedulers;
  }

  int usable(const View& view, int vector) const {
    const bool aligned =
        kernel_.is_shared(view) || program_.tensor(view.buffer).cols.evaluate(sizes_) % vector == 0;
    return aligned ? vector : 1;
  }

  /// How many times slower than the banks allow a column of 16-byte chunks is read.
  double conflicts(const View& view) const {
    const SharedTile& tile = *find_named(kernel_.shared, view.buffer);
    return tile.swizzled ? 1 : 1.0 * std::gcd(tile.pitch_bytes(), kBankBytes) / kMaxAccessBytes;
  }

  /// Counts the accesses. Returns what share of the lines that each touches it uses.
  double transfer(const View& view, int vector, int run, double times) {
    const int width = usable(view, vector);
    const double accesses = 1.0 * view.rows.extent * view.cols.extent / width;
    const double lines = std::max(1.0, kWarpSize * run * element_bytes(view) / kBankBytes);
    issue(3 * accesses / kernel_.threads(), times);
    work_.shared += times * lines * accesses / kWarpSize;
    work_.bytes += times * tile_bytes(view);
    return width * kWarpSize * element_bytes(view) / (lines * kBankBytes);
  }

  void count(const Load& load, double times) {
    transfer(load.from, load.vector, kernel_.cols.spread.run, times);
    work_.latency += times * kMemoryLatency;
  }

  void count(const Store& store, double times) {
    // L1 gathers partial loads, but each partial store travels to L2 by itself.
    const double share = transfer(store.to, store.vector, kernel_.cols.spread.run, times);
    work_.bytes += times * tile_bytes(store.to) * (1 / share - 1);
  }

  void count(const Produce& produce, double times) {
    for (const Copy* copy : find_all<Copy>(produce.body))
      work_.bytes += times * tile_bytes(copy->from);
    work_.latency += times * kMemoryLatency / std::pow(kernel_.ring - 1, 3);
  }

  void count(const Consume& consume, double times) { count(consume.body, times); }

  void count(const Copy& copy, double times) {
    transfer(copy.from, copy.vector, usable(copy.from, copy.vector), times);
    // A request for part of a line costs more than that part.
    const double row_bytes = copy.from.cols.extent * element_bytes(copy.from);
    work_.bytes += times * copy.from.rows.extent * std::max(0.0, kBankBytes - row_bytes) / 3;
    const int stages = find_named(kernel_.shared, copy.to.buffer)->stages;
    work_.latency += times * kMemoryLatency / std::pow(stages, 4);
  }

  void count(const Compute& /*compute*/, double times) {
    issue(kernel_.elements_per_thread(), times);
  }
  void count(const Barrier& /*barrier*/, double times) { work_.latency += times * kBarrierLatency; }

  void count(const Mma& mma, double times) {
    const Instruction& instruction = *mma.instruction;
    const double steps = times * mma.depth();
    const double terms = steps * kernel_.rows.extent * kernel_.cols.extent *
                         static_cast<double>(mma.products.size());
    if (instruction.feed == Feed::kDescriptors) {
      work_.math += terms / (kWarpgroupLead * target_.library_per_clock);
      return;
    }
    const bool on_tensor_cores = instruction.on_tensor_cores();
    const int volume = on_tensor_cores ? instruction.m * instruction.n * instruction.k : kWarpSize;
    work_.math += terms / (on_tensor_cores ? 2.0 * target_.mma_per_clock / bytes(mma.precision)
                                           : target_.fma_per_clock);
    work_.issue += terms / volume / kSchedulers;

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
      work_.latency += times * kMemoryLatency;
    };
    const int matrices = instruction.feed == Feed::kMatrices ? 4 : 1;
    for (const View& view : left_operands(mma)) {
      read(view, kernel_.rows, !on_tensor_cores && kernel_.is_shared(view) ? 4 : matrices);
    }
    for (const View& view : right_operands(mma)) {
      read(view, kernel_.cols, on_tensor_cores ? matrices : usable(view, mma.vector));
    }
    work_.operand_registers = std::max(work_.operand_registers, registers);
  }

  void count(const If& branch, double times) {
    // A branch around arithmetic flushes a second accumulator now and then. Others nearly always
    // run.
    const bool flushes = is<Compute>(branch.body.front());
    work_.accumulators += flushes ? 1 : 0;
    count(branch.body, flushes ? times / 8 : times);
  }

  void count(const Loop& loop, double times) {
    const auto extent = static_cast<double>(loop.extent.evaluate(sizes_));
    const bool serial = loop.binding == Loop::Binding::kSerial;
    work_.blocks *= serial ? 1 : extent;
    // A block that starts has nothing in flight.
    if (loop.binding == Loop::Binding::kBlockX) work_.latency += kMemoryLatency;
    count(loop.body, serial ? times * extent : times);
  }

  template <class Free>
  void count(const Free& /*node*/, double /*times*/) {}

  const Program& program_;
  const Kernel& kernel_;
  const Target& target_;
  const Bindings& sizes_;
  Work work_;
};

}  // namespace

KernelCost kernel_cost(const Program& program, const Kernel& kernel, const Target& target,
                       const Bindings& sizes) {
  const Work work = Counter(program, kernel, target, sizes).work();
  const double threads = kernel.launched_threads();
  const double needed = work.accumulators * kernel.elements_per_thread() + work.operand_registers;
  const double granted = std::min<double>(needed + kSpareRegisters, kernel.register_limit());
  const double spills = 1 + std::max(0.0, needed + kAddressRegisters - granted) / 64;

  const double per_multiprocessor = std::ceil(work.blocks / target.multiprocessors);
  const double resident = std::floor(std::min(
      {kBlockRegisters / (threads * granted) + 1e-9, target.resident_threads / threads,
       target.shared_bytes / std::max(1.0, 1.0 * kernel.shared_bytes()), per_multiprocessor}));
  const double waves = std::ceil(per_multiprocessor / resident);

  const double busiest = std::max({work.math, work.issue, work.shared});
  const double warps_per_scheduler = resident * threads / kWarpSize / kSchedulers;
  const double busy = (busiest + kExposed * (work.math + work.issue + work.shared - busiest)) *
                      spills * (1 + 0.1 / warps_per_scheduler);
  const double cycles = std::max(per_multiprocessor * busy + waves * work.latency / resident,
                                 waves * (busy + work.latency));
  return {cycles / (target.clock_ghz * 1e9), work.blocks * work.bytes, waves};
}

}  // namespace lora::evaluator
