#pragma once

#include <optional>

#include "cli/arguments.hpp"
#include "evaluator/files.hpp"
#include "transforms/workload.hpp"

namespace lora::cli {

struct SearchOptions {
  evaluator::Seconds budget{};
  evaluator::Seconds spent{};          ///< Of the budget, before this process started.
  const ir::Target* target = nullptr;  ///< Null for the card's own.
  uint64_t seed = 0;
  int jobs = 1;
  std::vector<transforms::Workload> workloads;
  bool library_main_product = true;
  evaluator::fs::path output, run_folder;

  /// Empty if the words asked for help, which has then been printed.
  static std::optional<SearchOptions> from(const Words& words);
};

/// Refuses a name that is no workload's.
transforms::Workload workload_named(const std::string& name);

}  // namespace lora::cli
