// Gathers the guard's evidence on one call's inputs: each part at most once.
#pragma once

#include "codegen/runtime/call.hpp"
#include "codegen/runtime/guard.hpp"

namespace lora::runtime {

class Inspection {
 public:
  Inspection(const Operator& op, const Call& call)
      : call_(call), guard_(op.formula, call.matrices()) {}
  Inspection(const Inspection&) = delete;
  Inspection& operator=(const Inspection&) = delete;

  // The kernel writes to `findings_`, which must outlive it.
  ~Inspection() {
    if (findings_.defined() && !surveyed_) cudaEventSynchronize(done_);
  }

  const char* early_objection(const Plan& plan, const std::vector<double>& limits) {
    if (!typical_.defined()) glance();
    return guard_.early_objection(plan, limits, typical_.data_ptr<float>());
  }

  void start_survey() {
    if (findings_.defined()) return;
    // The glance has shown that the inputs are ready, so the survey can run beside the plan.
    if (!typical_.defined()) glance();
    const at::cuda::CUDAStream stream = side_stream(call_.device(), kSurveyStream);
    const std::vector<Task> tasks = guard_.tasks();
    size_t blocks = 0;
    for (const Task& task : tasks) blocks += task.blocks();
    findings_ = pinned(blocks * sizeof(Finding));
    launch_survey(tasks, static_cast<Finding*>(findings_.data_ptr()), stream);
    C10_CUDA_KERNEL_LAUNCH_CHECK();
    done_.record(stream);
  }

  const Guard& finish_survey() {
    if (!surveyed_) {
      start_survey();
      done_.synchronize();
      guard_.learn(static_cast<Finding*>(findings_.data_ptr()));
      surveyed_ = true;
    }
    return guard_;
  }

 private:
  static constexpr int kSurveyStream = 2;

  static at::Tensor pinned(size_t bytes) {
    return at::empty({static_cast<int64_t>(bytes / sizeof(float))},
                     at::dtype(at::kFloat).pinned_memory(true));
  }

  /// Every call waits for this, so it watches the results arrive rather than wait for the driver.
  void glance() {
    constexpr float kPending = -1;
    constexpr int kMaxLooks = 1 << 16;
    const size_t count = call_.matrices().size();
    typical_ = pinned(count * sizeof(float));
    volatile float* const results = typical_.data_ptr<float>();
    std::fill_n(results, count, kPending);
    const at::cuda::CUDAStream stream = at::cuda::getCurrentCUDAStream();
    launch_glance(call_.matrices(), typical_.data_ptr<float>(), stream);
    C10_CUDA_KERNEL_LAUNCH_CHECK();
    for (int looks = 1; std::count(results, results + count, kPending) > 0; ++looks) {
      // The stream is busy with earlier work, or has failed.
      if (looks == kMaxLooks) return stream.synchronize();
    }
  }

  const Call& call_;
  Guard guard_;
  at::Tensor typical_, findings_;
  at::cuda::CUDAEvent done_;
  bool surveyed_ = false;
};

}  // namespace lora::runtime
