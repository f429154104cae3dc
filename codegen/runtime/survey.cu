// The guard's kernels. They use no atomics, so the same inputs always get the same verdict.
#include <stdexcept>

#include "codegen/runtime/survey_lines.cuh"
#include "codegen/runtime/survey_samples.cuh"

namespace lora::runtime {
namespace survey {

constexpr int kMaxTasks = 8;

struct Tasks {
  Task at[kMaxTasks];
  int first_block[kMaxTasks + 1];

  /// Calls `work(task, block, findings)` for this block's part, and reports what it finds.
  template <class Work>
  __device__ void run(Work work) const {
    int index = 0;
    while (blockIdx.x >= first_block[index + 1]) ++index;
    const int block = blockIdx.x - first_block[index];
    const Findings findings;
    work(at[index], block, findings);
    findings.report(at[index].findings + block);
    if (at[index].kind == Task::Kind::kGlance && threadIdx.x + threadIdx.y == 0)
      *at[index].facts = findings[0].squares;
  }
};

__global__ void __launch_bounds__(kLanes* kLanes, 2) survey(const Tasks tasks) {
  tasks.run([](const Task& task, int block, const Findings& findings) {
    switch (task.kind) {
      case Task::Kind::kGlance: return glance(task.lines, findings);
      case Task::Kind::kLines: return read_lines(task, block, findings);
      default: return sample_sums(task, block, findings);
    }
  });
}

__global__ void __launch_bounds__(kLanes* kSegments) survey_digests(const Tasks tasks) {
  tasks.run([](const Task& task, int block, const Findings& findings) {
    read_digest(task, block, findings);
  });
}

}  // namespace survey

void launch_survey(const std::vector<Task>& tasks, cudaStream_t stream) {
  using namespace survey;
  if (tasks.size() > kMaxTasks) throw std::length_error("the guard has too many tasks");
  Tasks packed{};
  for (size_t i = 0; i < tasks.size(); ++i) {
    packed.at[i] = tasks[i];
    packed.first_block[i + 1] = packed.first_block[i] + tasks[i].blocks();
  }
  const int blocks = packed.first_block[tasks.size()];
  if (tasks.front().digest.data != nullptr) {
    survey_digests<<<blocks, dim3(kLanes, kSegments), 0, stream>>>(packed);
  } else {
    survey::survey<<<blocks, dim3(kLanes, kLanes), 0, stream>>>(packed);
  }
}

}  // namespace lora::runtime
