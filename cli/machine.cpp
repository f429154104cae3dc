#include "cli/machine.hpp"

#include <cstring>

#include "evaluator/loaded_file.hpp"
#include "evaluator/statistics.hpp"

namespace lora::cli {

using namespace evaluator;

namespace {

bool runs_on(const ir::Target& target, const protocol::Card& card) {
  return (target.warpgroups ? target.capability == card.capability
                            : target.capability <= card.capability) &&
         target.shared_bytes <= card.shared_bytes;
}

/// Unless it is told to, PyTorch's `load` leaves out Hopper's own instructions. The package's,
/// which builds any other operator than the course's, does not.
bool load_builds(const ir::Target& target, const transforms::Problem& problem) {
  const char* list = std::getenv("TORCH_CUDA_ARCH_LIST");
  return !target.warpgroups || !problem.is_course() ||
         (list != nullptr && std::strstr(list, "9.0a") != nullptr);
}

protocol::SavedInputs inspect(WorkerPool& workers, const fs::path& folder,
                              const Deadline& deadline) {
  try {
    return workers
        .ask({.files = {}, .job = protocol::Job::kInspect, .inputs = folder}, deadline.left(),
             deadline)
        .inputs;
  } catch (const Rejection& failure) {
    refuse("cannot use --inputs: {}", failure.reason);
  }
}

}  // namespace

const ir::Target& target_for(const protocol::Card& card, const ir::Target* wanted,
                             const transforms::Problem& problem) {
  require(wanted == nullptr || load_builds(*wanted, problem),
          "PyTorch builds for sm_90a only with TORCH_CUDA_ARCH_LIST=9.0a");
  const auto newest =
      std::find_if(ir::kTargets.rbegin(), ir::kTargets.rend(), [&](const ir::Target& each) {
        return runs_on(each, card) && load_builds(each, problem) &&
               (wanted == nullptr || wanted == &each);
      });
  require(newest != ir::kTargets.rend(), "the {} (sm_{}) cannot run code for {}", card.name,
          card.capability, wanted != nullptr ? wanted->name : "any target");
  return *newest;
}

const ir::Target& default_target() { return *find_named(ir::kTargets, "sm_86"); }

Machine::Machine(Tools tools, const Settings& settings, const fs::path& log_folder, Say say,
                 const Deadline& deadline)
    : tools_(std::move(tools)),
      log_folder_(log_folder),
      workers_(tools_.start_workers(log_folder, deadline)),
      profiler_(tools_.ncu(), *workers_, std::move(say)),
      empty_{settings.target != nullptr ? settings.target : &default_target(), settings.sizes} {
  empty_.problem = settings.problem;
  tools_.check_nvcc(deadline);
  if (!settings.inputs.empty()) {
    inputs_ = inspect(*workers_, settings.inputs, deadline);
    empty_.sizes = transforms::SizeRange::of(inputs_.size, inputs_.size);
  }
  const protocol::Card& card = workers_->card();
  if (card.name.empty()) {
    empty_.card = empty_.target->card;
    empty_.predicted = true;
    card_ = empty_.target;
    model_.emplace(*card_, empty_.sizes, empty_.problem);
  } else {
    empty_.target = &target_for(card, settings.target, *empty_.problem);
    empty_.card = card.name;
    card_ = &target_for(card, nullptr, *empty_.problem);
    gpu_evaluator_.emplace(*workers_,
                           GpuEvaluator::Settings{tools_.compiler_for(card, *empty_.target), empty_,
                                                  settings.seed, &profiler_, settings.inputs});
  }
}

GpuEvaluator& Machine::gpu_evaluator(std::string_view command) {
  require(gpu_evaluator_.has_value(), "{} needs a GPU", command);
  return *gpu_evaluator_;
}

std::vector<double> Machine::time_torch_compile(const std::vector<transforms::Workload>& workloads,
                                                const Deadline& deadline) const {
  constexpr int kRounds = 3;
  std::vector<double> speedups(workloads.size(), 1);
  if (gpu() == nullptr) return speedups;
  LoadedFile torch(python(), "", {empty_.problem, empty_.sizes}, log_folder_ / "load.log",
                   deadline);
  const Words operators{"eager", "torch.compile"};
  for (size_t index = 0; index < workloads.size(); ++index) {
    torch.attempt(operators, workloads[index], empty_.typical_size(workloads[index]), 0);
    const auto turn = workers_->pause_first();
    const Times times =
        torch.attempt(operators, workloads[index], empty_.typical_size(workloads[index]), kRounds)
            .milliseconds;
    speedups[index] = paired_speedup({times.at(0)}, {times.at(1)}).value;
  }
  return speedups;
}

Command Machine::python() const {
  if (gpu() != nullptr) return workers_->beside_first({tools_.python()});
  const ir::Target& target = *empty_.target;
  return {"env",
          fmt::format("TORCH_CUDA_ARCH_LIST={}.{}{}", target.capability / 10,
                      target.capability % 10, target.warpgroups ? "a" : ""),
          tools_.python()};
}

}  // namespace lora::cli
