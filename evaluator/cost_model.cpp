#include "evaluator/cost_model.hpp"

#include <cmath>

#include "evaluator/accuracy_model.hpp"
#include "evaluator/kernel_cost.hpp"
#include "evaluator/timeline.hpp"
#include "ir/dataflow.hpp"
#include "ir/library_order.hpp"
#include "ir/walk.hpp"

namespace lora::evaluator {

using namespace ir;
using namespace transforms;

namespace {

/// What the guard's sampled sums take from the kernels beside them.
constexpr double kSampleSeconds = 10e-6;
/// The share of the peak FP32 rate that cuBLAS reaches.
constexpr double kLibraryFmaShare = 0.87;
/// cuBLAS computes whole tiles of this many rows, however few the result has.
constexpr double kLibraryTileRows = 128;
/// What a product of a layer takes however small it is. At the course's sizes the rates cover it.
constexpr double kLibraryRamp = 6e-6;
/// On rows that are not aligned, cuBLAS keeps this share of the rate of mma.sync.
constexpr double kUnalignedShare = 0.45;

/// A multiprocessor can draw this many times its share of L2's bandwidth while others are idle.
constexpr double kLoneBandwidth = 1.5;

class Timer {
 public:
  Timer(const Program& program, const Target& target, int size, const Spills& spills)
      : program_(program),
        target_(target),
        sizes_(uniform_sizes(program, size, target.multiprocessors)) {
    for (const Op& op : program.ops) {
      const int spilled = spills.contains(op.name) ? spills.at(op.name) : 0;
      loads_.push_back(match(
          op.node, [&](const Kernel& kernel) { return loads(op, kernel, spilled); },
          [&](const auto& node) { return Forecast::Loads{seconds(op, node)}; }));
    }
  }

  /// In seconds.
  const std::vector<Forecast::Loads>& loads() const { return loads_; }

  double total() const {
    std::vector<double> each;
    std::vector<std::string> unsurveyed = program_.inputs;
    for (const Op& op : program_.ops) {
      each.push_back(loads_[each.size()].front());
      for (const Survey* survey : surveys_of(op)) std::erase(unsurveyed, survey->from.buffer);
    }
    return finish_time(program_, each, kSampleSeconds + memory_seconds(footprint(unsurveyed)));
  }

 private:
  double value(const Expr& size) const { return static_cast<double>(size.evaluate(sizes_)); }
  double memory_seconds(double bytes) const { return bytes / (target_.memory_gb_per_s * 1e9); }

  double footprint(const std::vector<std::string>& tensors) const {
    return ir::footprint(program_, tensors, sizes_);
  }

  bool is_aligned(const std::string& tensor) const {
    const Tensor& matrix = program_.tensor(tensor);
    return (matrix.by_columns ? matrix.rows : matrix.cols).evaluate(sizes_) % 4 == 0 ||
           known_alignment(program_, matrix) >= 4;
  }

  double traffic_of(const Op& op) const { return footprint(reads(op)) + footprint(writes(op)); }

  Forecast::Loads loads(const Op& op, const Kernel& kernel, int spilled) const {
    const KernelCost cost = kernel_cost(program_, kernel, target_, sizes_, spilled);
    if (cost.seconds == 0) return {};
    // A last wave has only its share of the operands, and a repair leaves most outputs alone.
    const bool is_last_wave = std::get<Loop>(kernel.body.front()).name == "half";
    double traffic = is_last_wave       ? 0
                     : kernel.slots > 0 ? footprint(reads(op)) / 1.5
                                        : traffic_of(op);
    for (const Survey* survey : surveys_of(op)) {
      const int stretch = (survey->columns ? kernel.rows : kernel.cols).extent;
      traffic += 2 * footprint({survey->from.buffer}) / bytes(Type::kF32) / stretch *
                 Survey::kBytesPerLine;
    }
    // In row order, each wave reads all the right operands again, unless L2 still holds them.
    const double operands = footprint(reads(op)) / 2;
    if (is_main_product(program_, op) && cost.waves > 1 &&
        operands > target_.l2_megabytes * 1e6 / 2) {
      const bool grouped = std::get<Loop>(kernel.body.front()).binding != Loop::Binding::kBlockY;
      traffic += operands * cost.waves * (grouped ? 0.5 : 1);
    }
    const double memory = std::max(
        memory_seconds(traffic),
        cost.l2_bytes / (target_.l2_gb_per_s * 1e9 * std::min(1.0, kLoneBandwidth * cost.filled)));
    // The share of the lesser that does not hide behind the greater. A pipeline hides more.
    const double exposed = kernel.ring > 0 ? 0.06 : has_long_sum(program_, op) ? 0.15 : 0.3;
    const auto& [math, issue, shared, latency] = cost.parts;
    return {std::max(cost.seconds, memory) + exposed * std::min(cost.seconds, memory),
            memory,
            math,
            issue,
            shared,
            latency};
  }

  double seconds(const Op& /*op*/, const Matmul& matmul) const {
    const Tensor& result = program_.tensor(matmul.result);
    const double per_clock =
        matmul.precision == Type::kF32
            ? kLibraryFmaShare * target_.fma_per_clock
            : 2.0 / bytes(matmul.precision) *
                  (is_aligned(matmul.terms.front().rhs) &&
                           (!program_.narrow() ||
                            (is_aligned(matmul.terms.front().lhs) && is_aligned(matmul.result)))
                       ? target_.library_per_clock
                       : kUnalignedShare * target_.mma_per_clock);
    const double rate = per_clock * target_.multiprocessors * target_.clock_ghz * 1e9;
    const double result_seconds = memory_seconds(footprint({matmul.result}));
    bool accumulates = matmul.addend && !program_.tensor(*matmul.addend).repeated;
    double total = accumulates && !program_.tensor(*matmul.addend).window ? 2 * result_seconds : 0;
    // A product of pieces goes through a padded copy of an unaligned result.
    if (bytes(matmul.precision) < bytes(result.type) && !is_aligned(matmul.result))
      total += 2 * result_seconds;
    for (const auto& [lhs, rhs, weight] : matmul.terms) {
      const double terms = std::max(value(result.rows), kLibraryTileRows) * value(result.cols) *
                           value(program_.tensor(lhs).cols);
      total += std::max(terms / rate, memory_seconds(footprint({lhs, rhs})) + result_seconds) +
               (std::exchange(accumulates, true) ? result_seconds : 0) +
               (program_.narrow() ? kLibraryRamp : 0);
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
  std::vector<Forecast::Loads> loads_;
};

}  // namespace

CostModel::CostModel(const Target& target, SizeRange sizes, const Problem* problem)
    : target_(target), square_sizes_{sizes.min} {
  // Waves of blocks fill the card differently at each, and only some have aligned rows.
  const int third = (sizes.max - sizes.min) / 3;
  if (sizes.max > sizes.min)
    square_sizes_.insert(square_sizes_.end(),
                         {(sizes.min + third) | 1, (sizes.min + sizes.max) / 2 | 1,
                          (sizes.max - third) / 4 * 4, sizes.max});
  for (const Workload& workload : all_workloads(problem, sizes))
    eager_[workload.name()] = time_eager(workload);
}

std::vector<int> CostModel::sizes_for(const Workload& workload) const {
  return workload.tokens ? workload.typical_tokens() : square_sizes_;
}

double CostModel::time_eager(const Workload& workload) const {
  const Program reference = workload.reference();
  double product = 1;
  for (const int size : sizes_for(workload)) product *= Timer(reference, target_, size, {}).total();
  return product;
}

Forecast CostModel::forecast(const Program& program, const Workload& workload,
                             const Spills& spills) const {
  const std::vector<int> sizes = sizes_for(workload);
  const auto count = static_cast<double>(sizes.size());
  const auto eager = eager_.find(workload.name());
  Forecast forecast{eager != eager_.end() ? eager->second : time_eager(workload),
                    std::vector<Forecast::Loads>(program.ops.size())};
  for (const int size : sizes) {
    const Timer timer(program, target_, size, spills);
    const double total = timer.total();
    forecast.speedup /= total;
    for (size_t op = 0; op < program.ops.size(); ++op) {
      for (size_t load = 0; load < forecast.ops[op].size(); ++load)
        forecast.ops[op][load] += timer.loads()[op][load] / total / count;
    }
  }
  forecast.speedup = std::pow(forecast.speedup, 1 / count);
  return forecast;
}

std::optional<std::string> CostModel::objection(const Program& program,
                                                const Workload& workload) const {
  return predict_objection(program, workload,
                           workload.tokens ? workload.tokens->max : square_sizes_.back());
}

Measurement CostModel::predict(const Program& program, const Workload& workload,
                               Checks checks) const {
  if (checks == Checks::kAsShipped) {
    if (const auto cause = objection(program, workload)) {
      return {0, Rejection{Rejection::Kind::kStepsAside, *cause}};
    }
  }
  return {forecast(program, workload).speedup};
}

Measurement CostModel::measure(const PlanTrace& plan, Checks checks, const Deadline& /*deadline*/) {
  return predict(plan.program(target_), plan.workload, checks);
}

double CostModel::speedup_of(const Trace& file, const Workload& workload) {
  for (const PlanTrace& plan : file.plans) {
    const bool serves = plan.workload.shares_calls(workload) &&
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
