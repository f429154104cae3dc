#include "evaluator/sketch.hpp"

#include <fmt/ranges.h>

#include <cmath>

namespace lora::evaluator {

using namespace ir;
using namespace transforms;

namespace {

// How far the analytical model may be off, as deviations of the logarithm of a speedup.
constexpr double kSlope = 0.3;
constexpr double kLoad = 0.3;
constexpr double kRole = 0.04;
constexpr double kKernel = 0.02;
constexpr double kKindOfStep = 0.025;
constexpr double kStep = 0.017;
constexpr double kStepOnTile = 0.012;

/// An operation's choices matter in proportion to its work.
double weight_of(const Program& program, const Op& op) {
  if (is_main_product(program, op)) return 1;
  const Tensor& result = program.tensor(writes(op).front());
  if (program.narrow()) return 0.6;
  return result.rows.constant() || result.cols.constant() ? 0.15 : 0.4;
}

}  // namespace

std::string role_of(const Program& program, const Op& op) {
  const std::vector<std::string> operands = reads(op);
  if (!is_main_product(program, op))
    return fmt::format("{} of {}", op.name, fmt::join(operands, " "));
  if (is_repair(op)) return "the repair";
  if (program.narrow()) return fmt::format("the main product of {}", fmt::join(operands, " "));
  int pieces = 0;
  bool integers = false;
  for (const std::string& each : operands) {
    const Tensor& operand = program.tensor(each);
    if (operand.type != Type::kF32 && !operand.rows.constant() && !operand.cols.constant())
      ++pieces;
    integers = integers || is_integer(operand.type);
  }
  return fmt::format("the main product of {}{} pieces", pieces, integers ? " integer" : "");
}

Sketch sketch_of(const CostModel& model, const PlanTrace& plan, const Program& program,
                 const Fingerprint& fingerprint) {
  if (model.objection(program, plan.workload)) return {};
  const Forecast forecast = model.forecast(program, plan.workload);
  Sketch sketch{forecast.speedup};
  const auto add = [&](uint64_t key, double value) {
    if (value != 0)
      sketch.features.push_back({static_cast<uint32_t>(mix(key, 0)), static_cast<float>(value)});
  };
  add(0, 1);
  add(1, kSlope * std::log(forecast.speedup));

  struct Subject {
    uint64_t role;
    double weight;
    uint64_t tile = 0;
  };
  std::map<std::string, Subject> subjects;
  for (size_t index = 0; index < program.ops.size(); ++index) {
    const Op& op = program.ops[index];
    const uint64_t role = mix(stable_hash(role_of(program, op)), op.in_library      ? 2
                                                                 : has_producer(op) ? 1
                                                                                    : 0);
    const double weight = weight_of(program, op);
    subjects[op.name] = {role, weight};
    add(role, kRole * weight);
    add(fingerprint.ops[index], kKernel * weight);
    for (size_t load = 0; load < forecast.ops[index].size(); ++load)
      add(role + 1 + load, kLoad * forecast.ops[index][load]);
  }
  for (const PlanTrace::Step& step : plan.steps) {
    // A later step may have absorbed the operation.
    Subject& subject =
        subjects.try_emplace(step.action.op(), Subject{stable_hash(step.action.op()), 0.4})
            .first->second;
    const uint64_t kind = stable_hash(step.action.transformation->name, subject.role);
    const uint64_t exact = step.action.hash(kind, step.action.arguments.size());
    // Where an operation runs changes the whole call, however small it is.
    const double weight =
        &step == &plan.steps.back() ? std::max(subject.weight, 0.6) : subject.weight;
    add(kind, kKindOfStep * weight);
    if (exact != kind) add(exact, kStep * weight);
    if (subject.tile != 0) add(mix(subject.tile, exact), kStepOnTile * weight);
    if (step.action.transformation->lowers) subject.tile = exact;
  }
  return sketch;
}

}  // namespace lora::evaluator
