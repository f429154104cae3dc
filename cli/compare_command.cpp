#include "cli/commands.hpp"
#include "evaluator/statistics.hpp"
#include "ir/text_writer.hpp"
#include "mcts/comparison.hpp"
#include "report/run.hpp"

namespace lora::cli {

using namespace evaluator;
using namespace transforms;
using namespace mcts;
using Samples = std::vector<std::pair<Sketch, double>>;

namespace {

constexpr int kMaxSeeds = 1000;
/// About what a search of seven minutes measures of one workload.
constexpr size_t kTraining = 100;
constexpr std::string_view kRow = "  {:34} {:>7} {:>13}  {}\n";

double print_row(std::string_view name, std::vector<double> counts, const std::string& note = "") {
  std::sort(counts.begin(), counts.end());
  fmt::print(kRow, name, fmt::format("{:.1f}", median(counts)),
             fmt::format("{} - {}", counts[counts.size() / 4], counts[counts.size() * 3 / 4]),
             note);
  std::fflush(stdout);
  return median(counts);
}

std::string tuning_of(const Method& baseline) {
  const auto [by_priors, starts, width, mutations] = baseline.tuning.value();
  std::string text = by_priors ? "by the priors" : "uniform";
  if (baseline.kind != Method::Kind::kRandom)
    text += fmt::format(", starts {}, width {}", starts, width);
  if (baseline.kind == Method::Kind::kEvolution) text += fmt::format(", mutations {}", mutations);
  return text;
}

void print_model(std::string_view subject, const Samples& samples, size_t training) {
  const auto [analytical, learned] = test_model(samples, training);
  fmt::print(
      "{}: rank correlation on {} unseen schedules is {:.3f}, after learning from {}; {:.3f} "
      "before.\n",
      subject, samples.size() - training, learned, training, analytical);
}

void compare_strategies(Comparison& comparison) {
  fmt::print(kRow, "strategy", "median", "quartiles", "best tuning");
  double baseline = INFINITY;
  for (const auto kind : {Method::Kind::kRandom, Method::Kind::kBeam, Method::Kind::kEvolution}) {
    const Method tuned = comparison.best_tuning(kind);
    baseline = std::min(baseline, print_row(Method::kNames.at(static_cast<size_t>(kind)),
                                            comparison.measurements({tuned}), tuning_of(tuned)));
  }
  const double ours = print_row("mcts", comparison.measurements({}));
  const std::vector<std::pair<std::string_view, Contestant>> ablations{
      {"  with no profiler", {.method = {}, .profiles = false}},
      {"  with only the analytical model", {{.model = Method::Model::kAnalytical}}},
      {"  with no cost model", {{.model = Method::Model::kNone}}},
      {"  with --reward milestone", {{.reward = {Reward::Kind::kMilestone}}}},
      {"  with --reward profile", {{.reward = {Reward::Kind::kProfile}}}}};
  for (const auto& [name, contestant] : ablations)
    print_row(name, comparison.measurements(contestant));
  fmt::print("MCTS needs {:.2f} times the measurements of the best baseline.\n", ours / baseline);
}

void compare_on_landscape(const fs::path& file, int seeds) {
  const Landscape landscape = at_place(file, [&] { return Landscape::parse(read_file(file)); });
  Comparison comparison(landscape, seeds, spare_cores() + 2);
  const Space& space = landscape.root().space();
  fmt::print("{}: {} schedules of {} on the {}.\n", file.filename().string(),
             landscape.schedules().size(), space.workload.name(), printable(landscape.card()));
  fmt::print(
      "The best is {:.3f}x, and {} are within {:.0f}% of it. Measurements to find one, over {} "
      "seeds:\n",
      comparison.best(), comparison.close_enough(), 100 * Comparison::kCloseEnough, seeds);
  compare_strategies(comparison);
  Samples samples;
  for (const Walk& each : landscape.schedules())
    samples.emplace_back(comparison.sketch_of(each), *landscape.speedup(each));
  print_model("The cost model", samples, std::min(kTraining, samples.size() / 2));
}

/// The candidates of a run are mostly near the best, and so harder to rank than a landscape's.
void test_on_run(const fs::path& folder) {
  constexpr size_t kLeast = 20;
  const report::Run run = report::Run::read(folder);
  const Trace& trace = run.trace;
  const CostModel model(*trace.target, trace.sizes, trace.problem);
  for (const Workload& workload : trace.workloads()) {
    Samples samples;
    for (const auto& [plan, result, seconds] : run.history.candidates) {
      if (plan.workload != workload) continue;
      const ir::Program program =
          at_place(fmt::format("the candidate at {:.1f} s", seconds),
                   [&, &steps = plan] { return steps.program(*trace.target); });
      samples.emplace_back(sketch_of(model, plan, program, ir::Fingerprint(program)),
                           result.speedup);
    }
    if (samples.size() >= kLeast) print_model(workload.name(), samples, samples.size() * 3 / 4);
  }
}

}  // namespace

void compare_command(const Words& words) {
  Words paths;
  int seeds = 0;
  po::options_description options(
      "Compares the strategies on landscapes, and tests the cost model on those or on runs");
  options.add_options()("seeds", po::value(&seeds)->default_value(30)->value_name("N"),
                        "searches by each strategy");
  if (!parse(words, "compare LANDSCAPE|RUN_DIR... [--seeds N]", options, paths)) return;
  require(seeds >= 1 && seeds <= kMaxSeeds, "--seeds is from 1 to {}, not {}", kMaxSeeds, seeds);
  for (const std::string& path : paths) {
    fs::is_directory(path) ? test_on_run(path) : compare_on_landscape(path, seeds);
    fmt::print("\n");
  }
}

}  // namespace lora::cli
