#pragma once

#include <optional>

#include "cli/machine.hpp"
#include "mcts/adviser.hpp"

namespace lora::cli {

/// What is searched for, and how. A resumed search keeps these as they were.
struct Goal {
  const ir::Target* target = nullptr;  ///< Null for the card's own.
  const transforms::Problem* problem;
  transforms::SizeRange sizes;
  std::vector<transforms::Workload> workloads;
  bool library_main_product = true;
  evaluator::fs::path inputs;
  mcts::Method method;
  uint64_t seed = 0;
  Words words;  ///< That give this very goal.

  /// Refuses words that are not about the goal.
  static Goal from(const Words& words);
};

struct SearchOptions {
  Goal goal;
  Words goal_words;  ///< Those that were given.
  bool resume = false;
  bool unexplained = false;
  evaluator::Seconds budget{};
  evaluator::Seconds spent{};  ///< Of the budget, before this process started.
  int jobs = 1;
  std::optional<int> candidates;
  evaluator::fs::path output, run_folder, summary;
  evaluator::fs::path knowledge;  ///< Empty for none.
  std::optional<evaluator::Chat::Endpoint> adviser;
  Tools tools;

  /// Empty if the words asked for help, which has then been printed.
  static std::optional<SearchOptions> from(const Words& words);
};

}  // namespace lora::cli
