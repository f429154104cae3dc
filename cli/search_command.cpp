#include <csignal>

#include "cli/campaign.hpp"
#include "cli/commands.hpp"
#include "cli/run_folder.hpp"
#include "cli/search_options.hpp"
#include "evaluator/knowledge_base.hpp"
#include "report/pages.hpp"

namespace lora::cli {

using namespace evaluator;
using namespace transforms;

namespace {

/// For stopping the children, printing and reporting.
constexpr Seconds kClosing{5};
/// The cost model has no more to say after this.
constexpr int kPredictedCandidates = 300;
constexpr Seconds kPredictedBudget{285};
/// Of the user's outputs. Above it no plan that rounds freely can stay within the tolerance.
constexpr double kLargestScaledRms = 8;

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

/// A worker on another host must see what is compiled here.
void share_scratch(const fs::path& run_folder) {
  const fs::path scratch = fs::absolute(run_folder) / "scratch";
  require(scratch.string().find_first_of("\"'`$\\\n") == std::string::npos,
          "with --launcher nvcc works in the run folder, whose path must have no quote, $ or "
          "backslash");
  fs::remove_all(scratch);
  fs::create_directories(scratch);
  setenv("TMPDIR", scratch.c_str(), 1);
}

/// The goal of a resumed search is the one that it began with.
Goal goal_of(const SearchOptions& options, const std::optional<report::Run>& earlier) {
  if (!earlier) return options.goal;
  const Words& stored = earlier->history.header.options;
  const auto is_stored = [&](const std::string& word) { return contains(stored, word); };
  require(std::all_of(options.goal_words.begin(), options.goal_words.end(), is_stored),
          "a resumed search keeps the options that it began with: {}", fmt::join(stored, " "));
  Goal goal = Goal::from(stored);
  goal.target = earlier->trace.target;
  goal.sizes = earlier->trace.sizes;
  return goal;
}

std::vector<mcts::Search::Subject> subjects_for(const Goal& goal, const Machine& machine,
                                                const Deadline& deadline) {
  std::vector<Workload> workloads = goal.workloads;
  if (machine.inputs().output_rms > kLargestScaledRms)
    std::erase_if(workloads, [](const Workload& each) { return each.scale.allows_rounding; });
  require(!workloads.empty(), "the tensors of --inputs are too large for a scaled workload");
  const auto is_preferred = [&](const Workload& each) {
    return machine.starts_in_tf32() && each.mode.precision == ir::Type::kTf32;
  };
  std::stable_partition(workloads.begin(), workloads.end(), is_preferred);
  const std::vector<double> compiled = goal.method.reward.kind == mcts::Reward::Kind::kMilestone
                                           ? machine.time_torch_compile(workloads, deadline)
                                           : std::vector(workloads.size(), 1.0);

  std::vector<mcts::Search::Subject> subjects;
  for (const Workload& workload : workloads) {
    mcts::Method method = goal.method;
    method.reward.compiled = compiled[subjects.size()];
    // With the library's bits in TF32 there is least to choose from.
    const double breadth =
        workload.scale.allows_rounding || workload.mode.precision != ir::Type::kTf32 ? 2 : 1;
    subjects.push_back({{machine.empty_trace().target, workload, goal.library_main_product},
                        method,
                        breadth * (is_preferred(workload) ? 4 : 1)});
  }
  return subjects;
}

/// One run of `search`, from the first file to the report.
class Sitting {
 public:
  explicit Sitting(const SearchOptions& options)
      : options_(options),
        progress_(options.spent),
        deadline_(Deadline::after(options.budget - options.spent - kClosing)),
        output_(options.output),
        folder_(options.run_folder, options.resume),
        goal_(goal_of(options, folder_.earlier())),
        publisher_(options.output, folder_.path(),
                   folder_.earlier()
                       ? folder_.earlier()->trace
                       : Trace{.target = goal_.target != nullptr ? goal_.target : &default_target(),
                               .sizes = goal_.sizes,
                               .problem = goal_.problem}) {}

  void run() {
    progress_.say(fmt::format("Published {} as {}.",
                              folder_.earlier() ? "the run's best file" : "the library plan",
                              options_.output.string()));
    write_reports();
    if (deadline_.passed()) return progress_.say("The budget leaves no time to search.");
    if (options_.tools.is_remote()) share_scratch(folder_.path());
    std::optional<mcts::Adviser> adviser;
    if (options_.adviser) adviser.emplace(*options_.adviser, goal_.seed, progress_.sayer());
    Machine machine(options_.tools,
                    {goal_.target, goal_.sizes, goal_.seed, goal_.inputs, goal_.problem},
                    folder_.path(), progress_.sayer(), deadline_);
    search(machine, adviser ? &*adviser : nullptr);
  }

 private:
  void write_reports() const {
    const report::Run run = report::Run::read(folder_.path());
    write_atomically(folder_.path() / report::kPageFile, report::html_page(run));
    if (!options_.summary.empty()) write_atomically(options_.summary, report::summary(run));
  }

  /// What the run has measured so far.
  History history_on(const Trace& empty) {
    const History::Header header{empty.predicted, empty.card,  empty.target,
                                 empty.sizes,     goal_.words, empty.problem};
    if (!folder_.earlier()) {
      publisher_.replace_output(empty);
      return {header};
    }
    const auto& [trace, history] = *folder_.earlier();
    require(trace.card == empty.card && trace.predicted == empty.predicted,
            "the run began on {}, and its times say nothing of {}", report::basis_of(trace),
            report::basis_of(empty));
    return {header, history.candidates, history.whole_bytes};
  }

  void search(Machine& machine, mcts::Adviser* adviser) {
    const Trace& empty = machine.empty_trace();
    mcts::Search::Settings settings{
        .subjects = subjects_for(goal_, machine, deadline_),
        .card = &machine.card(),
        .sizes = empty.sizes,
        .seed = goal_.seed,
        .jobs = empty.predicted ? 1 : options_.jobs,  // So that a seed repeats a run.
        .max_candidates =
            options_.candidates.value_or(empty.predicted ? kPredictedCandidates : INT32_MAX),
        .resumed = history_on(empty),
        .adviser = adviser};
    if (empty.predicted && !options_.candidates) deadline_ = deadline_.within(kPredictedBudget);
    std::optional<KnowledgeBase> knowledge;
    if (!options_.knowledge.empty())
      settings.knowledge =
          knowledge.emplace(options_.knowledge, settings.resumed.header, progress_.sayer())
              .recall();
    progress_.opening(empty, settings, machine.starts_in_tf32());

    catch_interrupts();
    MeasurementLog log(machine.evaluator(), folder_.path() / History::kFile, settings.resumed,
                       [&](const std::string& record) {
                         if (knowledge) knowledge->append(record);
                       });
    Campaign campaign(
        {log, machine.python(), machine.gpu(), publisher_, progress_, !options_.unexplained}, empty,
        deadline_);
    if (folder_.earlier()) campaign.restore(folder_.earlier()->trace, settings.resumed);
    const Campaign::Outcome outcome = campaign.run(settings, interrupted);
    conclude(outcome, log.totals(), settings);
  }

  void conclude(const Campaign::Outcome& outcome, const MeasurementLog::Totals& totals,
                const mcts::Search::Settings& settings) {
    const fs::path trace_file = publisher_.record(outcome.trace);
    write_reports();
    fmt::print("\n{}\n",
               closing_table(outcome.trace, outcome.standings, totals, outcome.searched, settings));
    const std::string output = options_.output.string();
    progress_.say(publisher_.is_published(outcome.trace)
                      ? fmt::format("Wrote {}. Its trace is {}, and {} explains it.", output,
                                    trace_file.string(),
                                    (folder_.path() / report::kPageFile).string())
                      : fmt::format("{} holds an earlier file, not these plans. Their trace is {}; "
                                    "`replay` builds it.",
                                    output, trace_file.string()));
    require(!outcome.broken, "the best file failed its check; the logs are in {}",
            folder_.path().string());
    const auto has_result = [](const mcts::Search::Standing& each) { return each.best > 0; };
    if (totals.last_rejection && !any_of(outcome.standings, has_result))
      refuse("every candidate was rejected; the last {}: {}", totals.last_rejection->kind_name(),
             totals.last_rejection->reason);
  }

  const SearchOptions& options_;
  Progress progress_;
  Deadline deadline_;
  Claim output_;
  RunFolder folder_;
  Goal goal_;
  Publisher publisher_;
};

}  // namespace

void search_command(const Words& words) {
  if (const std::optional<SearchOptions> options = SearchOptions::from(words))
    Sitting(*options).run();
}

}  // namespace lora::cli
