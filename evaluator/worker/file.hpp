#pragma once

#include <dlfcn.h>

#include "codegen/runtime/dispatcher.hpp"
#include "evaluator/protocol.hpp"
#include "evaluator/worker/gate.hpp"

namespace lora::worker {

inline at::Tensor run_unchecked(const runtime::Operator& op, const Arguments& inputs) {
  const runtime::Call call(op, inputs);
  runtime::Inspection inspection(op, call);
  at::Tensor output;
  runtime::Attempt(op.plans.at(0), call, inspection).run(output);
  return output;
}

/// Compiled cores, behind the same dispatcher that a generated file has.
class File {
 public:
  File(const protocol::Request& request, size_t index) : dispatcher_(load(request, index)) {}

  Forward forward(bool bypass) {
    return [this, bypass](const Arguments& inputs) {
      const runtime::Operator& op = dispatcher_.op();
      if (bypass) return run_unchecked(op, inputs);
      last_ = dispatcher_(inputs);
      outputs_ = static_cast<double>(last_.output.numel());
      return std::exchange(last_.output, {});
    };
  }

  const Forward& eager() const { return eager_; }

  Arguments draw(int size, bool scaled) const {
    const runtime::Operator& op = dispatcher_.op();
    return runtime::draw_inputs(op, runtime::all_sizes(op, size), at::kCUDA, scaled);
  }

  /// Why the last call ran no plan.
  std::string objection() const { return last_.objection != nullptr ? last_.objection : ""; }

  protocol::Route route() const {
    const runtime::Plan* plan = last_.plan;
    std::string text = plan == nullptr    ? "the reference"
                       : plan->speculates ? "speculation"
                       : plan->guarded    ? "free rounding"
                                          : "an exact plan";
    if (last_.guard_objection != nullptr && (plan == nullptr || !plan->guarded))
      text += c10::str(", as ", last_.guard_objection);
    return {text, static_cast<double>(last_.audit.selected) / outputs_,
            1.0 * last_.audit.worst / runtime::Tally::kUnit};
  }

 private:
  struct Unload {
    void operator()(void* library) const {
      cudaDeviceSynchronize();
      dlclose(library);
    }
  };

  runtime::Operator load(const protocol::Request& request, size_t index) {
    runtime::Operator whole;
    for (const std::string& path : request.files.at(index)) {
      void* library = libraries_.emplace_back(dlopen(path.c_str(), RTLD_NOW)).get();
      void* entry = library != nullptr ? dlsym(library, "lora_describe") : nullptr;
      TORCH_CHECK(entry != nullptr, dlerror());
      runtime::Operator op;
      eager_ = eager_of(reinterpret_cast<const char* (*)(runtime::Operator&)>(entry)(op));
      op.plans.insert(op.plans.begin(), whole.plans.begin(), whole.plans.end());
      whole = std::move(op);
    }
    if (!request.plans.empty())
      whole.plans = {whole.plans.at(static_cast<size_t>(request.plans.at(index)))};
    return whole;
  }

  std::vector<std::unique_ptr<void, Unload>> libraries_;
  Forward eager_;
  runtime::Dispatcher dispatcher_;
  runtime::Dispatcher::Outcome last_{{}, nullptr, nullptr};
  double outputs_ = 1;
};

}  // namespace lora::worker
