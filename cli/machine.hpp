#pragma once

#include "cli/tools.hpp"
#include "evaluator/gpu_evaluator.hpp"

namespace lora::cli {

/// What this machine measures with: its GPUs, or else the cost model.
class Machine {
 public:
  struct Settings {
    const ir::Target* target = nullptr;  ///< Null for the card's own.
    transforms::SizeRange sizes{};
    uint64_t seed = 0;
    evaluator::fs::path
        inputs{};  ///< If not empty, these saved tensors are timed, and set the size.
    const transforms::Problem* problem = transforms::Problem::course();
  };

  /// Refuses a target that the card cannot run, and inputs that cannot be read.
  Machine(Tools tools, const Settings& settings, const evaluator::fs::path& log_folder,
          evaluator::Say say, const evaluator::Deadline& deadline);

  /// A trace with no plans yet, for the target and the card.
  const transforms::Trace& empty_trace() const { return empty_; }
  /// The row of the targets that is most like the card.
  const ir::Target& card() const { return *card_; }
  bool starts_in_tf32() const { return workers_->card().tf32; }
  const protocol::SavedInputs& inputs() const { return inputs_; }
  evaluator::Evaluator& evaluator() {
    return gpu_evaluator_ ? static_cast<evaluator::Evaluator&>(*gpu_evaluator_) : *model_;
  }

  /// Null with no GPU.
  evaluator::WorkerPool* gpu() const { return gpu_evaluator_ ? workers_.get() : nullptr; }

  /// Refuses with no GPU, since `command` needs one.
  evaluator::GpuEvaluator& gpu_evaluator(std::string_view command);

  /// Runs PyTorch so that its `load` builds for the card, or with no GPU for the target.
  evaluator::Command python() const;

  /// The speedup of torch.compile on each workload. With no GPU it is taken to be eager's.
  std::vector<double> time_torch_compile(const std::vector<transforms::Workload>& workloads,
                                         const evaluator::Deadline& deadline) const;

 private:
  Tools tools_;
  evaluator::fs::path log_folder_;
  std::unique_ptr<evaluator::WorkerPool> workers_;
  evaluator::Profiler profiler_;
  protocol::SavedInputs inputs_;
  transforms::Trace empty_;
  const ir::Target* card_ = nullptr;
  std::optional<evaluator::CostModel> model_;
  std::optional<evaluator::GpuEvaluator> gpu_evaluator_;
};

/// `wanted`, or if that is null the newest target, provided that the card runs it.
const ir::Target& target_for(const protocol::Card& card, const ir::Target* wanted,
                             const transforms::Problem& problem = *transforms::Problem::course());

/// The target when there is no card to ask: the course's.
const ir::Target& default_target();

}  // namespace lora::cli
