// Gathers the guard's evidence on one call's inputs: each part at most once.
#pragma once

#include <ATen/cuda/PinnedMemoryAllocator.h>

#include <atomic>
#include <cstring>

#include "codegen/runtime/call.hpp"
#include "codegen/runtime/evidence.hpp"

namespace lora::runtime {

class Inspection {
 public:
  Inspection(const Operator& op, const Call& call)
      : call_(call),
        keeps_line_facts_(std::any_of(op.plans.begin(), op.plans.end(),
                                      [](const Plan& plan) { return plan.reads_lines(); })),
        evidence_(op.formula, call.matrices()) {}
  Inspection(const Inspection&) = delete;
  Inspection& operator=(const Inspection&) = delete;

  // The kernels write to `reports_`, which must outlive them.
  ~Inspection() {
    for (const Progress& each : tasks_) {
      if (each.state == State::kStarted) await(each);
    }
  }

  /// Returns whether it was started only now.
  bool start_glance() {
    if (!tasks_.empty()) return false;
    reserve_reports();
    launch(at::cuda::getCurrentCUDAStream(),
           [](const Task& task, size_t) { return task.kind == Task::Kind::kGlance; });
    return true;
  }

  /// The evidence, with at least the glance. The caller's stream has then done all its earlier
  /// work.
  const Evidence& glance() {
    start_glance();
    learn([](const Task& task) { return task.kind == Task::Kind::kGlance; });
    return evidence_;
  }

  /// Starts those of the plan's tasks that its own kernels do not cover. The glance has shown that
  /// the inputs are ready, so they can run beside the plan.
  void start_survey(const Plan& plan) {
    glance();
    launch(aside(), [&](const Task&, size_t index) {
      return evidence_.needs(plan, index) && !evidence_.is_digested(plan, index);
    });
  }

  /// Surveys inputs by the digests that the work on `stream` leaves of them.
  void survey_digests(const std::vector<std::pair<int, Matrix>>& digests, cudaStream_t stream) {
    launch(stream, [&](Task& task, size_t index) {
      for (const auto& [input, digest] : digests) {
        if (evidence_.task_of_lines(input) == index) task.digest = digest;
      }
      return task.digest.data != nullptr;
    });
  }

  /// Once the survey is finished.
  Matrix lines(int input) const {
    const Task& task = tasks_[evidence_.task_of_lines(input)].task;
    return {task.facts, Type::kF32, kLineFacts, task.lines.rows, task.lines.rows};
  }

  /// Once the glance is started. With a `limit` on the size of the first chain's sums.
  Veto veto(double limit) const {
    const Chain& chain = evidence_.formula().front();
    return {tasks_[chain.front().input].task.facts, tasks_[chain.back().input].task.facts,
            evidence_.squares_beyond(limit)};
  }

  bool has_surveyed() const { return surveyed_; }

  /// The evidence, with all that it takes to judge the plan.
  const Evidence& finish_survey(const Plan& plan) {
    glance();

    launch(aside(), [&](const Task&, size_t index) { return evidence_.needs(plan, index); });
    learn([](const Task&) { return true; });
    surveyed_ = true;
    return evidence_;
  }

 private:
  static constexpr int kSurveyStream = 2;
  /// A NaN that the GPU never computes.
  static constexpr uint32_t kPending = 0xffffffff;

  enum class State { kWaiting, kStarted, kLearned };

  struct Progress {
    Task task;
    State state = State::kWaiting;
    cudaStream_t stream = nullptr;
  };

  cudaStream_t aside() const { return side_stream(call_.device(), kSurveyStream); }

  void reserve_reports() {
    int64_t blocks = 0;
    for (size_t index = 0; index < evidence_.tasks(); ++index)
      blocks += evidence_.task(index).blocks();
    reports_ = at::cuda::getPinnedMemoryAllocator()->allocate(blocks * sizeof(Finding));
    auto* next = static_cast<Finding*>(reports_.get());
    tasks_.reserve(evidence_.tasks());
    for (size_t index = 0; index < evidence_.tasks(); ++index) {
      Task& task = tasks_.emplace_back(Progress{evidence_.task(index)}).task;
      task.findings = std::exchange(next, next + task.blocks());
    }
    constexpr int kFactsPerBlock = kLineFacts * Task::kRowsPerBlock;
    facts_ =
        c10::cuda::CUDACachingAllocator::get()->allocate(blocks * kFactsPerBlock * sizeof(float));
    for (Progress& each : tasks_) {
      const ptrdiff_t first_block = each.task.findings - tasks_.front().task.findings;
      if (keeps_line_facts_ || each.task.kind == Task::Kind::kGlance)
        each.task.facts = static_cast<float*>(facts_.get()) + first_block * kFactsPerBlock;
    }
  }

  template <class Wanted>
  void launch(cudaStream_t stream, Wanted wanted) {
    std::vector<Task> batch;
    for (size_t index = 0; index < tasks_.size(); ++index) {
      Progress& each = tasks_[index];
      if (each.state != State::kWaiting || !wanted(each.task, index)) continue;
      std::memset(static_cast<void*>(each.task.findings), 0xff,
                  each.task.blocks() * sizeof(Finding));
      each.state = State::kStarted;
      each.stream = stream;
      batch.push_back(each.task);
    }
    if (batch.empty()) return;
    launch_survey(batch, stream);
    C10_CUDA_KERNEL_LAUNCH_CHECK();
  }

  template <class Wanted>
  void learn(Wanted wanted) {
    for (size_t index = 0; index < tasks_.size(); ++index) {
      Progress& each = tasks_[index];
      if (each.state != State::kStarted || !wanted(each.task)) continue;
      C10_CUDA_CHECK(await(each));
      evidence_.learn(index, each.task.findings);
      each.state = State::kLearned;
    }
  }

  /// The GPU is idle while the host waits, so it watches the findings arrive rather than ask the
  /// driver.
  static cudaError_t await(const Progress& progress) {
    constexpr int kMaxLooks = 1 << 20;
    const auto* first = reinterpret_cast<const volatile uint32_t*>(progress.task.findings);
    const auto* end = first + progress.task.blocks() * sizeof(Finding) / sizeof *first;
    const auto is_pending = [](const volatile uint32_t& word) { return word == kPending; };
    for (int looks = 0; is_pending(end[-1]) || std::count_if(first, end, is_pending) > 0; ++looks) {
      // The stream is busy with earlier work, or has failed.
      if (looks == kMaxLooks) return cudaStreamSynchronize(progress.stream);
    }
    std::atomic_thread_fence(std::memory_order_acquire);
    return cudaSuccess;
  }

  const Call& call_;
  bool keeps_line_facts_;
  Evidence evidence_;
  at::DataPtr facts_;
  at::DataPtr reports_;  ///< Pinned: each task's findings.
  std::vector<Progress> tasks_;
  bool surveyed_ = false;
};

}  // namespace lora::runtime
