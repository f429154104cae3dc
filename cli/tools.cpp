#include "cli/tools.hpp"

#include <boost/algorithm/string.hpp>

namespace lora::cli {

using namespace evaluator;

namespace {

Words split_list(const std::string& list) {
  Words items;
  boost::split(items, list, [](char each) { return each == ','; });
  for (std::string& item : items) boost::trim(item);
  return items;
}

/// Devices are numbered among those that this process may see.
std::string device_named(const std::string& index) {
  require(!index.empty() && index.size() <= 3 && boost::all(index, boost::is_digit()),
          "--devices is a list of numbers, such as 0,1; '{}' is none", index);
  const char* list = std::getenv("CUDA_VISIBLE_DEVICES");
  if (list == nullptr) return index;
  const Words visible = split_list(list);
  require(std::stoul(index) < visible.size(), "CUDA_VISIBLE_DEVICES has no device {}", index);
  return visible[std::stoul(index)];
}

}  // namespace

Tools::Tools() : nvcc_(LORA_NVCC), python_(LORA_PYTHON) {}

po::options_description Tools::options() {
  po::options_description options("The machine");
  // clang-format off
  options.add_options()
      ("devices", po::value(&devices_)->value_name("0,1"), "measure on these GPUs, which must be one model")
      ("launcher", po::value(&launchers_)->value_name("COMMAND"), "start a worker through this, such as \"srun --gpus=1\"; repeat it for more")
      ("nvcc", po::value(&nvcc_)->value_name("PATH"), "by default the one of the build")
      ("python", po::value(&python_)->value_name("PATH"), "with PyTorch; by default the one of the build")
      ("ncu", po::value(&ncu_)->value_name("PATH"), "Nsight Compute; by default on the PATH");
  // clang-format on
  return options;
}

std::vector<Command> Tools::launchers() const {
  require(devices_.empty() || launchers_.empty(),
          "a launcher picks its own GPU, so --devices cannot");
  std::vector<Command> all;
  for (const std::string& launcher : launchers_) all.push_back(po::split_unix(launcher));
  for (const std::string& index : devices_.empty() ? Words{} : split_list(devices_)) {
    const Command launcher{"env", "CUDA_VISIBLE_DEVICES=" + device_named(index)};
    require(!contains(all, launcher), "--devices has {} twice", index);
    all.push_back(launcher);
  }
  if (all.empty()) all.emplace_back();
  return all;
}

std::unique_ptr<WorkerPool> Tools::start_workers(const fs::path& log_folder,
                                                 const Deadline& deadline) const {
  auto workers = std::make_unique<WorkerPool>(
      launchers(), fs::read_symlink("/proc/self/exe").replace_filename("lora-mcts-worker"),
      log_folder / "worker.log", deadline);
  require(!workers->card().name.empty() || (devices_.empty() && launchers_.empty()),
          "the worker finds no GPU there");
  return workers;
}

void Tools::check_nvcc(const Deadline& deadline) const {
  const std::optional<std::string> failure =
      Process({"env", nvcc_, "--version"}, "/dev/null").finish(deadline);
  require(!failure || deadline.passed(),
          "nvcc is missing or broken at {}; install the CUDA Toolkit, or give --nvcc", nvcc_);
}

Compiler Tools::compiler_for(const protocol::Card& card, const ir::Target& target) const {
  return {nvcc_, fmt::format("{}{}", card.capability, target.warpgroups ? "a" : "")};
}

}  // namespace lora::cli
