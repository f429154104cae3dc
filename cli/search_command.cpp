#include <csignal>

#include "cli/campaign.hpp"
#include "cli/commands.hpp"
#include "cli/machine.hpp"

namespace lora::cli {

using namespace evaluator;
using namespace transforms;

namespace {

/// For stopping the children and printing.
constexpr Seconds kClosing{4};
/// The cost model has no more to say after this.
constexpr int kPredictedCandidates = 600;
constexpr Seconds kPredictedBudget{285};

std::atomic<bool> interrupted =
    false;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

/// The first signal ends the search in good order. A second one ends the process.
void catch_interrupts() {
  struct sigaction action {};
  action.sa_handler = [](int) { interrupted = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

void make_run_folder(const fs::path& folder) {
  require(!fs::exists(folder / Publisher::kTraceFile),
          "{} already holds a run; choose another --run-dir", folder.string());
  std::error_code error;
  fs::create_directories(folder, error);
  require(!error, "cannot make {}: {}", folder.string(), error.message());
}

mcts::Search::Settings settings_for(const SearchOptions& options, const Machine& machine) {
  const Trace& empty = machine.empty_trace();
  mcts::Search::Settings settings{{}, &machine.card(), empty.sizes, options.seed, options.jobs};
  for (const Workload& workload : options.workloads) {
    settings.spaces.push_back({empty.target, workload, options.library_main_product});
  }
  if (empty.predicted) {
    settings.jobs = 1;  // So that a seed repeats a run.
    settings.max_candidates = kPredictedCandidates;
  }
  return settings;
}

}  // namespace

void search_command(const Words& words) {
  const std::optional<SearchOptions> options = SearchOptions::from(words);
  if (!options) return;
  const Progress progress(options->spent);
  Deadline deadline = Deadline::after(options->budget - options->spent - kClosing);

  make_run_folder(options->run_folder);
  Publisher publisher(options->output, options->run_folder,
                      Trace{options->target != nullptr ? options->target : &default_target()});
  progress.say(fmt::format("Published the library plan as {}.", options->output.string()));
  if (deadline.passed()) {
    progress.say("The budget leaves no time to search.");
    return;
  }

  const Machine machine(*options, deadline);
  const Trace& empty = machine.empty_trace();
  publisher.replace_output(empty);
  if (empty.predicted) deadline = deadline.within(kPredictedBudget);
  progress.say(fmt::format(
      "{} {} ({}), with seed {}.",
      empty.predicted
          ? "There is no GPU, so every figure is predicted. Searching on the cost model of the"
          : "Searching on the",
      empty.card, empty.target->name, options->seed));

  catch_interrupts();
  MeasurementLog log(machine.evaluator(), options->run_folder / "measurements.jsonl",
                     empty.predicted);
  Campaign campaign({log, machine.python(), machine.gpu(), publisher, progress}, empty, deadline);
  const Campaign::Outcome outcome = campaign.run(settings_for(*options, machine), interrupted);

  const fs::path trace_file = publisher.record(outcome.trace);
  fmt::print("\n{}\n",
             closing_table(outcome.trace, outcome.standings, log.totals(), outcome.searched));
  progress.say(
      publisher.is_published(outcome.trace)
          ? fmt::format("Wrote {}. Its trace is {}.", options->output.string(), trace_file.string())
          : fmt::format(
                "{} holds an earlier file, not these plans. Their trace is {}; `replay` builds it.",
                options->output.string(), trace_file.string()));
  require(!outcome.broken, "the best file failed its check; the logs are in {}",
          options->run_folder.string());
}

}  // namespace lora::cli
