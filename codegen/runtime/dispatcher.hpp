// Picks, call by call, the first plan that may run. The last resort is the reference expression.
#pragma once

#include <c10/cuda/CUDAGraphsC10Utils.h>
#include <torch/version.h>

#include <mutex>
#include <tuple>

#include "codegen/runtime/self_check.hpp"

namespace lora::runtime {

/// Whether PyTorch now multiplies float32 matrices in TF32. Since 2.9 the old query throws once a
/// program has used the new setting.
inline bool in_tf32_mode() {
  const at::Context& context = at::globalContext();
#if TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR >= 210
  return context.float32Precision(at::Float32Backend::CUDA, at::Float32Op::MATMUL) ==
         at::Float32Precision::TF32;
#elif TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR == 209
  return context.float32Precision("cuda", "matmul") == "tf32";
#else
  return context.allowTF32CuBLAS();
#endif
}

/// Which of cuBLAS and cuBLASLt PyTorch now prefers. They may sum in different orders.
inline int blas_backend() {
#if TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR >= 204
  return static_cast<int>(at::globalContext().blasPreferredBackend());
#else
  return 0;
#endif
}

class Dispatcher {
 public:
  struct Outcome {
    at::Tensor output;
    const Plan* plan = nullptr;  ///< Null for the reference expression.
    const char* objection =
        "no plan is made for this mode, size and layout";  ///< To the last tried.
  };

  explicit Dispatcher(Operator op) : op_(std::move(op)) {}

  const Operator& op() const { return op_; }

  Outcome operator()(std::vector<at::Tensor> inputs) {
    const Call call(op_, std::move(inputs));
    const at::cuda::CUDAGuard on_device(call.device());
    const bool tf32 = in_tf32_mode();
    const bool suited = call.suits_plans();
    Inspection inspection(op_, call);
    Outcome outcome;
    for (const Plan& plan : op_.plans) {
      if (!suited || plan.tf32 != tf32) continue;
      try {
        outcome.objection = attempt(plan, call, inspection, outcome.output);
      } catch (const c10::OutOfMemoryError&) {
        outcome.objection = "there is no room for its workspace";
      }
      if (outcome.objection == nullptr) return {outcome.output, &plan, nullptr};
      outcome.output.reset();
    }
    outcome.output = call.run(op_.reference);
    return outcome;
  }

 private:
  using Key = std::tuple<const Plan*, c10::DeviceIndex, int, std::map<std::string, int64_t>>;

  /// Returns why `output` must not be used, or null.
  const char* attempt(const Plan& plan, const Call& call, Inspection& inspection,
                      at::Tensor& output) {
    // Neither the self-check nor the guard can wait for the GPU while a graph is being captured.
    const bool capturing =
        c10::cuda::currentStreamCaptureStatusMayInitCtx() != c10::cuda::CaptureStatus::None;
    const Licence* licence = licence_for(plan, call, !capturing);
    if (licence == nullptr || (capturing && plan.guarded)) return "a graph is being captured";
    if (!licence->objection.empty()) return licence->objection.c_str();
    if (!plan.guarded) {
      output = call.run(plan.run);
      return nullptr;
    }

    if (const char* cause = inspection.early_objection(plan, licence->limits)) return cause;
    // The plan starts before the verdict is in, so that the GPU does not wait for the host.
    inspection.start_survey();
    const auto objection = [&] {
      return inspection.finish_survey().objection(plan, licence->limits);
    };
    output = call.run(plan.run, false, [&] { return objection() == nullptr; });
    return objection();
  }

  const Licence* licence_for(const Plan& plan, const Call& call, bool may_check) {
    const Key key{&plan, call.device().index(), blas_backend(), call.sizes()};
    const std::lock_guard<std::mutex> lock(mutex_);
    auto found = licences_.find(key);
    if (found == licences_.end()) {
      if (!may_check) return nullptr;
      found = licences_.emplace(key, self_check(op_, plan, call)).first;
    }
    return &found->second;
  }

  const Operator op_;
  std::mutex mutex_;
  std::map<Key, Licence> licences_;
};

}  // namespace lora::runtime
