// Tries a plan beside the library on a probe, to learn what it may be trusted with on this card,
// with this build, at this shape.
#pragma once

#include "codegen/runtime/attempt.hpp"
#include "codegen/runtime/probe.hpp"

namespace lora::runtime {

struct Licence {
  std::string objection;       ///< Why the plan must not run at all. Empty if it may.
  std::vector<double> limits;  ///< For the guard.
  float milliseconds = 0;      ///< Of a plan that is not guarded, if it has a rival.
};

/// No probe earns a plan a higher limit on the size of sums.
inline constexpr double kHighestLimit = 100;

/// `error` and `expected` are used up.
inline Licence license_rounding(const Guard& guard, const at::Tensor& error,
                                const at::Tensor& expected) {
  // The worst of the probe's millions of errors is near 5 sigma. Twice that is never reached.
  constexpr double kMargin = 2;
  // Rounding that happens to agree on the probe is not taken to agree on any scale.
  constexpr double kLeastError = 2e-6;

  const auto excess = error.sub_(expected.abs_(), kTolerance).max().item<double>();
  const double headroom = kTolerance / (kMargin * std::max(excess, kLeastError));
  if (headroom < 1) return {c10::str("its largest error is ", excess), {}};
  Licence licence{"", guard.sizes()};
  for (double& limit : licence.limits) limit = std::min(limit * headroom, kHighestLimit);
  return licence;
}

/// Outputs near zero are all repaired, so they show whether the library's order was found.
inline Licence license_speculation(const at::Tensor& error, const at::Tensor& expected) {
  constexpr double kNearZero = 0.1;
  if (error.masked_select(expected.abs_().lt(kNearZero)).any().item<bool>())
    return {"its repairs do not give the library's bits", {}};
  const auto excess = error.sub_(expected, kTolerance).max().item<double>();
  return {excess < kTolerance ? "" : c10::str("its largest error is ", excess), {}};
}

/// Runs the plan with its memory poisoned, and returns a sample of the result's rows.
inline at::Tensor try_plan(const Plan& plan, const Call& probe, Inspection& inspection,
                           Setting setting = {}) {
  setting.poisoned = true;
  at::Tensor actual;
  const char* cause = Attempt(plan, probe, inspection).run(actual, setting);
  TORCH_CHECK(cause == nullptr, cause);
  TORCH_CHECK(actual.sum(at::kFloat).isfinite().item<bool>(),
              "it leaves outputs unwritten or not finite");
  return setting.library_rows > 0 ? actual : sample_of_rows(actual);
}

/// `actual` is used up.
inline at::Tensor small_error(const at::Tensor& actual, const at::Tensor& expected) {
  // The guard lets errors grow by a third, and 1e-5 is promised.
  constexpr double kMaxRelativeError = 7e-6;
  at::Tensor error = actual.sub_(expected).abs_();
  const auto relative = error.norm().div(expected.norm()).item<double>();
  TORCH_CHECK(relative <= kMaxRelativeError, "its relative error is ", relative);
  return error;
}

/// The plan comes last, since it may free the probe.
inline Licence check_rounding(const Operator& op, const Plan& plan, const Call& call) {
  const Call probe(op, make_probe(op, call.sizes(), call));
  Inspection inspection(op, probe);
  const Guard guard(inspection.finish_survey(plan), plan);
  const at::Tensor expected = sample_of_rows(probe.run(op.reference));
  Setting setting;
  setting.expendable = &probe.arguments().tensors;
  const at::Tensor actual = try_plan(plan, probe, inspection, setting);
  return license_rounding(guard, small_error(actual, expected), expected);
}

/// Its workspace is the largest, so it runs on only the sample's rows. The library runs on all,
/// since its order depends on their number.
inline Licence check_speculation(const Operator& op, const Plan& plan, const Call& call) {
  // Large enough that the errors of any sum put it in doubt.
  constexpr double kGain = 256;
  Arguments inputs = make_probe(op, call.sizes(), call);
  inputs.tensors[op.formula.front().back().input].mul_(kGain);
  const at::Tensor expected = sample_of_rows(Call(op, inputs).run(op.reference));
  Operator shorter = op;
  shorter.output.rows = {nullptr, static_cast<int>(expected.size(0))};
  for (const Chain& chain : op.formula) {
    const int leftmost = chain.front().input;
    shorter.inputs[leftmost].rows = shorter.output.rows;
    inputs.tensors[leftmost] = sample_of_rows(inputs.tensors[leftmost]);
  }
  const Call probe(shorter, std::move(inputs));
  Inspection inspection(shorter, probe);
  Setting setting;
  setting.library_rows = static_cast<int>(size_of(op.output.rows, call.sizes()));
  return license_speculation(small_error(try_plan(plan, probe, inspection, setting), expected),
                             expected);
}

inline Licence check_bits(const Operator& op, const Plan& plan, const Call& call) {
  // Fewer could agree by chance.
  constexpr int64_t kLeastOutputs = 64;
  int64_t compared = 0;
  for (int seed = 1; compared < kLeastOutputs; ++seed) {
    const Call probe(op, make_probe(op, call.sizes(), call, seed));
    Inspection inspection(op, probe);
    const at::Tensor actual = try_plan(plan, probe, inspection);
    if (!actual.equal(sample_of_rows(probe.run(op.reference))))
      return {"it does not give the library's bits", {}};
    compared += actual.numel();
  }
  return {};
}

/// A plan for 16-bit tensors is as accurate at one size as at another, and the search has checked
/// how accurate. This finds only whether the card and the build can run it.
inline Licence check_runs(const Operator& op, const Plan& plan, const Call& call) {
  constexpr double kGross = 0.05;
  const Call probe(op, make_probe(op, all_sizes(op, plan.min_size), call));
  Inspection inspection(op, probe);
  const at::Tensor actual = try_plan(plan, probe, inspection).to(at::kFloat);
  const at::Tensor expected = sample_of_rows(probe.run(op.reference)).to(at::kFloat);
  const auto relative = actual.sub(expected).norm().div(expected.norm().add(1)).item<double>();
  return {relative < kGross ? "" : c10::str("its relative error is ", relative), {}};
}

/// The best of a few calls.
inline float time_of(const Plan& plan, const Call& call) {
  float best = INFINITY;
  for (int round = 0; round < 5; ++round) {
    at::cuda::CUDAEvent start(cudaEventDefault), end(cudaEventDefault);
    start.record();
    call.run(plan.run);
    end.record();
    end.synchronize();
    best = std::min(best, start.elapsed_time(end));
  }
  return best;
}

/// Running out of memory says nothing about the plan, so that error is passed on.
inline Licence self_check(const Operator& op, const Plan& plan, const Call& call) {
  try {
    if (op.type != Type::kF32) return check_runs(op, plan, call);
    if (!plan.guarded) return check_bits(op, plan, call);
    return plan.speculates ? check_speculation(op, plan, call) : check_rounding(op, plan, call);
  } catch (const c10::OutOfMemoryError&) {
    throw;
  } catch (const c10::Error& error) {
    return {error.what_without_backtrace(), {}};
  }
}

}  // namespace lora::runtime
