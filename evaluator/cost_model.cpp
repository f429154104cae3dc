#include "evaluator/cost_model.hpp"

#include <cmath>

#include "evaluator/accuracy_model.hpp"
#include "evaluator/kernel_cost.hpp"
#include "ir/walk.hpp"

namespace lora::evaluator {

using namespace ir;
using namespace transforms;

namespace {

constexpr double kLaunchSeconds = 3e-6;
constexpr double kGlanceSeconds = 15e-6;
/// The share of the peak FP32 rate that cuBLAS reaches.
constexpr double kLibraryFmaShare = 0.87;
/// cuBLAS computes whole tiles of this many rows, however few the result has.
constexpr double kLibraryTileRows = 64;
/// Kernels on two streams compete for the card, so they hide only this much of the shorter.
constexpr double kOverlapShare = 0.3;

class Timer {
 public:
  Timer(const Program& program, const Target& target, int size)
      : program_(program), target_(target) {
    for (const std::string& name : program.sizes()) sizes_[name] = size;
  }

  double total() const {
    std::array<double, 2> streams{};
    for (const Op& op : program_.ops) {
      streams.at(static_cast<size_t>(op.stream)) +=
          kLaunchSeconds + match(op.node, [&](const auto& node) { return seconds(op, node); });
    }
    const double guard =
        program_.guard ? kGlanceSeconds + memory_seconds(footprint(program_.inputs)) : 0;
    return guard + streams[0] + streams[1] - kOverlapShare * std::min(streams[0], streams[1]);
  }

 private:
  double value(const Expr& size) const { return static_cast<double>(size.evaluate(sizes_)); }
  double memory_seconds(double bytes) const { return bytes / (target_.memory_gb_per_s * 1e9); }

  double footprint(const std::vector<std::string>& tensors) const {
    double total = 0;
    for (const std::string& name : tensors) {
      const Tensor& tensor = program_.tensor(name);
      total += value(tensor.rows) * value(tensor.cols) * bytes(tensor.type);
    }
    return total;
  }

  double traffic_of(const Op& op) const { return footprint(reads(op)) + footprint(writes(op)); }

  double seconds(const Op& op, const Kernel& kernel) const {
    const KernelCost cost = kernel_cost(program_, kernel, target_, sizes_);
    double traffic = traffic_of(op);
    // In row order, each wave reads all the right operands again, unless L2 still holds them.
    const double operands = footprint(reads(op)) / 2;
    if (is_main_product(program_, op) && operands > target_.l2_megabytes * 1e6 / 2) {
      const bool grouped = !find_all<Let>(kernel.body).empty();
      traffic += operands * cost.waves * (grouped ? 0.5 : 1);
    }
    const double memory =
        std::max(memory_seconds(traffic), cost.l2_bytes / (target_.l2_gb_per_s * 1e9));
    return std::max(cost.seconds, memory) + 0.15 * std::min(cost.seconds, memory);
  }

  double seconds(const Op& /*op*/, const Matmul& matmul) const {
    const Tensor& result = program_.tensor(matmul.result);
    const double per_clock = matmul.precision == Type::kF32
                                 ? kLibraryFmaShare * target_.fma_per_clock
                                 : 2.0 * target_.library_per_clock / bytes(matmul.precision);
    const double rate = per_clock * target_.multiprocessors * target_.clock_ghz * 1e9;
    const double result_seconds = memory_seconds(footprint({matmul.result}));
    double total =
        matmul.addend && !program_.tensor(*matmul.addend).window ? 2 * result_seconds : 0;
    bool accumulates = matmul.addend.has_value();
    for (const auto& [lhs, rhs] : matmul.terms) {
      const double terms = std::max(value(result.rows), kLibraryTileRows) * value(result.cols) *
                           value(program_.tensor(lhs).cols);
      total += std::max(terms / rate, memory_seconds(footprint({lhs, rhs})) + result_seconds) +
               (std::exchange(accumulates, true) ? result_seconds : 0);
    }
    return total;
  }

  template <class Elementwise>
  double seconds(const Op& op, const Elementwise& /*node*/) const {
    return memory_seconds(traffic_of(op));
  }

  const Program& program_;
  const Target& target_;
  Bindings sizes_;
};

}  // namespace

double predict_seconds(const Program& program, const Target& target, int size) {
  return Timer(program, target, size).total();
}

Measurement CostModel::predict(const Program& program, const Workload& workload,
                               Checks checks) const {
  if (checks == Checks::kAsShipped) {
    if (const auto cause = predict_objection(program, workload, sizes_.max)) {
      return {0, Rejection{Rejection::Kind::kStepsAside, *cause}};
    }
  }
  const Program reference = reference_program(workload.mode);
  const std::array sizes{sizes_.min, (sizes_.min + sizes_.max) / 2 | 1, sizes_.max};
  double product = 1;
  for (const int size : sizes) {
    product *= predict_seconds(reference, target_, size) / predict_seconds(program, target_, size);
  }
  return {std::pow(product, 1.0 / sizes.size())};
}

Measurement CostModel::measure(const PlanTrace& plan, Checks checks, const Deadline& /*deadline*/) {
  return predict(apply_all(plan.actions(), reference_program(plan.workload.mode), target_),
                 plan.workload, checks);
}

double CostModel::speedup_of(const Trace& file, const Workload& workload) {
  for (const PlanTrace& plan : file.plans) {
    const bool serves = plan.workload.mode == workload.mode &&
                        (workload.scale.allows_rounding || !plan.workload.scale.allows_rounding);
    if (serves) return measure(plan, Checks::kAsShipped, {}).speedup;
  }
  return 1;
}

Confirmation CostModel::confirm(const Trace& challenger, const Trace& incumbent,
                                const Workload& workload, const Deadline& /*deadline*/) {
  const double speedup = speedup_of(challenger, workload);
  const double gain = speedup / speedup_of(incumbent, workload);
  return {{speedup, speedup, speedup}, {gain, gain, gain}};
}

}  // namespace lora::evaluator
