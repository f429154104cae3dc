#include "cli/machine.hpp"

#include <cstring>

#include "evaluator/cost_model.hpp"
#include "evaluator/gpu_evaluator.hpp"

namespace lora::cli {

using namespace evaluator;

namespace {

bool runs_on(const ir::Target& target, const protocol::Card& card) {
  return (target.warpgroups ? target.capability == card.capability
                            : target.capability <= card.capability) &&
         target.shared_bytes <= card.shared_bytes;
}

/// Unless it is told to, PyTorch's `load` leaves out Hopper's own instructions.
bool load_builds(const ir::Target& target) {
  const char* list = std::getenv("TORCH_CUDA_ARCH_LIST");
  return !target.warpgroups || (list != nullptr && std::strstr(list, "9.0a") != nullptr);
}

}  // namespace

const ir::Target& target_for(const protocol::Card& card, const ir::Target* wanted) {
  require(wanted == nullptr || load_builds(*wanted),
          "PyTorch builds for sm_90a only with TORCH_CUDA_ARCH_LIST=9.0a");
  const auto newest =
      std::find_if(ir::kTargets.rbegin(), ir::kTargets.rend(), [&](const ir::Target& each) {
        return runs_on(each, card) && load_builds(each) && (wanted == nullptr || wanted == &each);
      });
  require(newest != ir::kTargets.rend(), "the {} (sm_{}) cannot run code for {}", card.name,
          card.capability, wanted != nullptr ? wanted->name : "any target");
  return *newest;
}

std::unique_ptr<WorkerClient> start_worker(const fs::path& log_folder, const Deadline& deadline) {
  const fs::path worker = fs::read_symlink("/proc/self/exe").replace_filename("lora-mcts-worker");
  return std::make_unique<WorkerClient>(Command{worker}, log_folder / "worker.log", deadline);
}

Compiler compiler_for(const protocol::Card& card, const ir::Target& target) {
  return {LORA_NVCC, fmt::format("{}{}", card.capability, target.warpgroups ? "a" : "")};
}

const ir::Target& default_target() { return *find_named(ir::kTargets, "sm_86"); }

Machine::Machine(const SearchOptions& options, const Deadline& deadline)
    : worker_(start_worker(options.run_folder, deadline)) {
  const protocol::Card card = worker_->card();
  if (card.name.empty()) {
    worker_.reset();
    empty_.target = options.target != nullptr ? options.target : &default_target();
    empty_.card = empty_.target->card;
    empty_.predicted = true;
    card_ = empty_.target;
    evaluator_ = std::make_unique<CostModel>(*empty_.target, empty_.sizes);
  } else {
    empty_.target = &target_for(card, options.target);
    empty_.card = card.name;
    card_ = &target_for(card, nullptr);
    evaluator_ = std::make_unique<GpuEvaluator>(compiler_for(card, *empty_.target), *worker_,
                                                empty_, options.seed);
  }
}

Command Machine::python() const {
  if (worker_) return {LORA_PYTHON};
  const ir::Target& target = *empty_.target;
  return {"env",
          fmt::format("TORCH_CUDA_ARCH_LIST={}.{}{}", target.capability / 10,
                      target.capability % 10, target.warpgroups ? "a" : ""),
          LORA_PYTHON};
}

}  // namespace lora::cli
