#include "cli/search_options.hpp"

#include <fmt/chrono.h>
#include <fmt/ranges.h>
#include <sched.h>

#include <random>

#include "ir/support.hpp"

namespace lora::cli {

using namespace transforms;
namespace fs = evaluator::fs;

namespace {

/// More compilers than this outrun the GPU, and only cost memory.
constexpr int kUsefulJobs = 12;
constexpr int kMaxJobs = 256;

int default_jobs() {
  cpu_set_t usable;
  sched_getaffinity(0, sizeof usable, &usable);
  return std::clamp(CPU_COUNT(&usable) - 2, 1, kUsefulJobs);  // Two are for the worker and `load`.
}

std::vector<Workload> workloads_named(const Words& names) {
  std::vector<Workload> wanted;
  for (const std::string& name : names) wanted.push_back(workload_named(name));
  std::vector<Workload> chosen = all_workloads();
  std::erase_if(chosen,
                [&](const Workload& each) { return !names.empty() && !contains(wanted, each); });
  return chosen;
}

const ir::Target& target_named(const std::string& name) {
  Words known;
  for (const ir::Target& target : ir::kTargets) known.emplace_back(target.name);
  require(contains(known, name), "--target is one of {}; not '{}'", fmt::join(known, ", "), name);
  return *find_named(ir::kTargets, name);
}

std::string new_run_folder() {
  const std::string stem =
      fmt::format("runs/{:%Y-%m-%d_%H-%M-%S}", fmt::localtime(std::time(nullptr)));
  return fs::exists(stem)
             ? fresh_name(stem + "_run", [](const std::string& name) { return fs::exists(name); })
             : stem;
}

}  // namespace

Workload workload_named(const std::string& name) {
  Words known;
  for (const Workload& workload : all_workloads()) {
    if (workload.name() == name) return workload;
    known.push_back(workload.name());
  }
  refuse("--workload is one of {}; not '{}'", fmt::join(known, ", "), name);
}

std::optional<SearchOptions> SearchOptions::from(const Words& words) {
  SearchOptions chosen;
  std::string budget;
  std::string spent;
  std::string target;
  std::string output;
  std::string run_folder = new_run_folder();
  Words workloads;
  bool no_library = false;
  chosen.seed = std::random_device()();
  chosen.jobs = default_jobs();

  po::options_description options("Searches for the fastest plans, and writes them as one file");
  // clang-format off
  options.add_options()
      ("budget", po::value(&budget)->default_value("28m")->value_name("TIME"), "when to have ended")
      ("spent", po::value(&spent)->default_value("0s")->value_name("TIME"), "how much of the budget set-up has used")
      ("target", po::value(&target)->value_name("ARCH"), "sm_80, sm_86, sm_89, sm_90 or sm_90a; by default the card's, or sm_86 with no GPU")
      ("seed", po::value(&chosen.seed)->value_name("N"), "for the search's choices; by default random")
      ("out", po::value(&output)->default_value("optimized_lora.cu")->value_name("FILE"), "the file to write")
      ("run-dir", po::value(&run_folder)->value_name("DIR"), "for the trace and logs; by default a new folder in runs/")
      ("workload", po::value(&workloads)->value_name("NAME"), "search only for this one; may be repeated")
      ("no-library", po::bool_switch(&no_library), "bar cuBLAS from the plans' main product")
      ("jobs", po::value(&chosen.jobs)->value_name("N"), "candidates to compile at once");
  // clang-format on
  if (!parse(words, "search [options]", options)) return std::nullopt;

  require(chosen.jobs >= 1 && chosen.jobs <= kMaxJobs, "--jobs is from 1 to {}, not {}", kMaxJobs,
          chosen.jobs);
  require(!output.empty() && !run_folder.empty(), "--out and --run-dir must not be empty");
  require(!fs::is_directory(output), "--out names the folder {}, not a file", output);
  chosen.budget = parse_duration(budget);
  chosen.spent = parse_duration(spent);
  chosen.target = target.empty() ? nullptr : &target_named(target);
  chosen.workloads = workloads_named(workloads);
  chosen.library_main_product = !no_library;
  chosen.output = output;
  chosen.run_folder = run_folder;
  return chosen;
}

}  // namespace lora::cli
