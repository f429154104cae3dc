// Picks, call by call, the first plan that may run. The last resort is the reference expression.
#pragma once

#include <c10/cuda/CUDAGraphsC10Utils.h>

#include <array>
#include <mutex>
#include <optional>
#include <tuple>

#include "codegen/runtime/self_check.hpp"
#include "codegen/runtime/streak.hpp"

namespace lora::runtime {

class Dispatcher {
 public:
  struct Outcome {
    at::Tensor output;
    const Plan* plan = nullptr;  ///< Null for the reference expression.
    const char* objection =
        "no plan is made for this mode, size and layout";  ///< To the last tried.
    const char* guard_objection = nullptr;  ///< To the last guarded plan that was tried.
    Tally audit{};                          ///< Of the last that repaired.
  };

  explicit Dispatcher(Operator op) : op_(std::move(op)) {}

  const Operator& op() const { return op_; }

  Outcome operator()(Arguments arguments) {
    const Call call(op_, std::move(arguments));
    const at::cuda::CUDAGuard on_device(call.device());
    const c10::impl::ExcludeDispatchKeyGuard no_autocast(c10::autocast_dispatch_keyset);
    Inspection inspection(op_, call);
    Streak& refusals = refusals_[call.is_tf32() ? 1 : 0];
    if (refusals.is_long() && would_glance(call)) {
      if (std::optional<Outcome> outcome = bet_on_refusal(call, inspection)) return *outcome;
      refusals.lose_bet();
    }
    Outcome outcome = run_first(call, inspection, /*exact_only=*/false);
    if (inspection.has_glanced()) refusals.note(!inspection.has_surveyed());
    return outcome;
  }

 private:
  using Key = std::tuple<const Plan*, c10::DeviceIndex, int, Sizes, unsigned>;

  /// Neither the self-check nor the guard can wait for the GPU while a graph is being captured.
  static bool is_capturing() {
    return c10::cuda::currentStreamCaptureStatusMayInitCtx() != c10::cuda::CaptureStatus::None;
  }

  bool would_glance(const Call& call) const {
    const auto glances = [&](const Plan& plan) { return plan.guarded && call.suits(plan); };
    return std::any_of(op_.plans.begin(), op_.plans.end(), glances) && call.suits_plans() &&
           !is_capturing();
  }

  /// Starts an exact plan before the glance is in, so that the GPU does not wait for the host. It
  /// is kept only if the glance refuses every guarded plan, so earlier calls never change a result.
  std::optional<Outcome> bet_on_refusal(const Call& call, Inspection& inspection) {
    inspection.start_glance();
    Outcome outcome = run_first(call, inspection, /*exact_only=*/true);
    for (const Plan& plan : op_.plans) {
      if (!plan.guarded || !call.suits(plan)) continue;
      outcome.guard_objection = early_objection(plan, licence_for(plan, call, false), inspection);
      if (outcome.guard_objection == nullptr) return std::nullopt;
    }
    return outcome;
  }

  Outcome run_first(const Call& call, Inspection& inspection, bool exact_only) {
    const bool suited = call.suits_plans();
    Products products;
    Outcome outcome;
    for (const Plan& plan : op_.plans) {
      if (!suited || (exact_only && plan.guarded) || !call.suits(plan)) continue;
      try {
        outcome.objection = attempt(plan, call, inspection, products, outcome);
      } catch (const c10::OutOfMemoryError&) {
        outcome.objection = "there is no room for its workspace";
      }
      if (outcome.objection == nullptr) {
        outcome.plan = &plan;
        return outcome;
      }
      outcome.output.reset();
    }
    outcome.output = call.run(op_.reference, nullptr, {false, &products});
    return outcome;
  }

  /// What is known against a guarded plan from the glance, and from its self-check if it has had
  /// one.
  const char* early_objection(const Plan& plan, const Licence* licence,
                              Inspection& inspection) const {
    if (licence != nullptr && !licence->objection.empty()) return licence->objection.c_str();
    const std::vector highest(plan.rounds_freely() ? op_.formula.size() : 0, kHighestLimit);
    return Guard(inspection.glance(), plan)
        .early_objection(licence != nullptr ? licence->limits : highest);
  }

  /// Returns why the output must not be used, or null.
  const char* attempt(const Plan& plan, const Call& call, Inspection& inspection,
                      Products& products, Outcome& outcome) {
    const bool capturing = is_capturing();
    const Licence* licence = licence_for(plan, call, !capturing && !plan.rounds_freely());
    if (licence == nullptr && !capturing) {
      // The self-check takes time and memory, which most unsuitable inputs need not pay for.
      outcome.guard_objection = early_objection(plan, nullptr, inspection);
      if (outcome.guard_objection != nullptr) return outcome.guard_objection;
      licence = licence_for(plan, call, true);
    }
    if (licence == nullptr || (capturing && plan.guarded)) return "a graph is being captured";
    if (!licence->objection.empty()) return licence->objection.c_str();
    if (!plan.guarded && is_outrun(plan, *licence, call, !capturing))
      return "another plan is faster at this shape";
    Attempt attempt(plan, call, inspection, &licence->limits);
    const char* cause = attempt.run(outcome.output, {false, &products});
    if (plan.guarded) outcome.guard_objection = cause;
    if (attempt.audit().selected > 0) outcome.audit = attempt.audit();
    return cause;
  }

  bool are_rivals(const Plan& a, const Plan& b, const Call& call) const {
    return op_.type == Type::kF32 && &a != &b && !a.guarded && !b.guarded && call.suits(b);
  }

  /// In float32, plans that are not guarded all give the same bits, so speed alone may choose among
  /// them.
  bool is_outrun(const Plan& plan, const Licence& licence, const Call& call, bool may_check) {
    return std::any_of(&plan, op_.plans.data() + op_.plans.size(), [&](const Plan& later) {
      const Licence* theirs =
          are_rivals(plan, later, call) ? licence_for(later, call, may_check) : nullptr;
      return theirs != nullptr && theirs->objection.empty() &&
             theirs->milliseconds < licence.milliseconds;
    });
  }

  const Licence* licence_for(const Plan& plan, const Call& call, bool may_check) {
    const Key key = op_.type == Type::kF32 ? Key{&plan, call.device().index(), blas_backend(),
                                                 call.sizes(), call.absent()}
                                           : Key{&plan, call.device().index(), 0, {}, 0};
    const std::lock_guard<std::mutex> lock(mutex_);
    auto found = licences_.find(key);
    if (found == licences_.end()) {
      if (!may_check) return nullptr;
      Licence licence = self_check(op_, plan, call);
      const auto is_rival = [&](const Plan& other) { return are_rivals(plan, other, call); };
      if (licence.objection.empty() && std::any_of(op_.plans.begin(), op_.plans.end(), is_rival))
        licence.milliseconds = time_of(plan, call);
      found = licences_.emplace(key, std::move(licence)).first;
    }
    return &found->second;
  }

  const Operator op_;
  std::mutex mutex_;
  std::map<Key, Licence> licences_;
  std::array<Streak, 2> refusals_;  ///< Of calls that the glance has refused, in each mode.
};

}  // namespace lora::runtime
