// Tries a plan beside the library on a probe, to learn what it may be trusted with on this card,
// with this build, at this shape.
#pragma once

#include <ATen/cuda/CUDAGeneratorImpl.h>

#include "codegen/runtime/attempt.hpp"

namespace lora::runtime {

struct Licence {
  std::string objection;       ///< Why the plan must not run at all. Empty if it may.
  std::vector<double> limits;  ///< For the guard.
  float milliseconds = 0;      ///< Of a plan that is not guarded, if it has a rival.
};

/// Gaussian inputs in the shapes of `like`, scaled so that every product has unit variance.
inline std::vector<at::Tensor> make_probe(const Operator& op, const std::vector<at::Tensor>& like) {
  at::Generator generator = at::cuda::detail::createCUDAGenerator(like.front().device().index());
  generator.set_current_seed(1);
  std::vector<double> deviations(like.size(), 1);
  for (const Chain& chain : op.formula) {
    for (auto factor = chain.begin(); factor + 1 != chain.end(); ++factor) {
      const int64_t fan_in = like[factor->input].size(factor->transposed ? 0 : 1);
      deviations[factor->input] = 1 / std::sqrt(fan_in);
    }
  }
  std::vector<at::Tensor> probe;
  probe.reserve(like.size());
  for (size_t i = 0; i < like.size(); ++i) {
    probe.push_back(
        at::empty(like[i].sizes(), like[i].options()).normal_(0, deviations[i], generator));
  }
  return probe;
}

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
  for (double& limit : licence.limits) limit *= headroom;
  return licence;
}

/// Outputs near zero are all repaired, so they show whether the library's order was found.
inline Licence license_speculation(const at::Tensor& error, const at::Tensor& expected) {
  constexpr double kNearZero = 0.1;
  if (error.masked_select(expected.abs_() < kNearZero).any().item<bool>())
    return {"its repairs do not give the library's bits", {}};
  const auto excess = error.sub_(expected, kTolerance).max().item<double>();
  return {excess < kTolerance ? "" : c10::str("its largest error is ", excess), {}};
}

inline Licence check_on_probe(const Operator& op, const Plan& plan, const Call& probe) {
  // The guard lets errors grow by a third, and 1e-5 is promised.
  constexpr double kMaxRelativeError = 7e-6;
  // Large enough that the errors of any sum put it in doubt.
  constexpr double kSpeculationGain = 256;

  if (plan.speculates) probe.inputs()[op.formula.front().back().input].mul_(kSpeculationGain);
  Inspection inspection(op, probe);
  at::Tensor actual;
  if (const char* cause = Attempt(plan, probe, inspection).run(actual, {/*poisoned=*/true}))
    return {cause, {}};
  at::Tensor expected = probe.run(op.reference);
  if (!plan.guarded) {
    return {actual.equal(expected) ? "" : "it does not give the library's bits", {}};
  }

  const at::Tensor error = actual.sub_(expected).abs_();
  const auto relative = (error.norm() / expected.norm()).item<double>();
  if (std::isnan(relative)) return {"it leaves outputs unwritten or not finite", {}};
  if (relative > kMaxRelativeError) return {c10::str("its relative error is ", relative), {}};
  return plan.speculates
             ? license_speculation(error, expected)
             : license_rounding(Guard(inspection.finish_survey(plan), plan), error, expected);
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
    return check_on_probe(op, plan, Call(op, make_probe(op, call.inputs())));
  } catch (const c10::OutOfMemoryError&) {
    throw;
  } catch (const c10::Error& error) {
    return {error.what_without_backtrace(), {}};
  }
}

}  // namespace lora::runtime
