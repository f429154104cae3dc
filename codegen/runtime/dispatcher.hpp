// Picks, call by call, the first plan that may run. The last resort is the reference expression.
#pragma once

#include <c10/cuda/CUDAGraphsC10Utils.h>

#include <mutex>
#include <tuple>

#include "codegen/runtime/self_check.hpp"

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
    const bool tf32 = op_.type == Type::kF32 && in_tf32_mode();
    const bool suited = call.suits_plans();
    Inspection inspection(op_, call);
    Products products;
    Outcome outcome;
    for (const Plan& plan : op_.plans) {
      if (!suited || plan.tf32 != tf32 || !call.suits(plan)) continue;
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

 private:
  using Key = std::tuple<const Plan*, c10::DeviceIndex, int, Sizes, unsigned>;

  /// Returns why the output must not be used, or null.
  const char* attempt(const Plan& plan, const Call& call, Inspection& inspection,
                      Products& products, Outcome& outcome) {
    // Neither the self-check nor the guard can wait for the GPU while a graph is being captured.
    const bool capturing =
        c10::cuda::currentStreamCaptureStatusMayInitCtx() != c10::cuda::CaptureStatus::None;
    const Licence* licence = licence_for(plan, call, !capturing && !plan.rounds_freely());
    if (licence == nullptr && !capturing) {
      // The self-check takes time and memory, which most unsuitable inputs need not pay for.
      const std::vector highest(op_.formula.size(), kHighestLimit);
      outcome.guard_objection = Guard(inspection.glance(), plan).early_objection(highest);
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
    return op_.type == Type::kF32 && &a != &b && a.tf32 == b.tf32 && !a.guarded && !b.guarded &&
           call.suits(b);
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
};

}  // namespace lora::runtime
