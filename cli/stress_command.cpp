#include <fmt/ranges.h>

#include "cli/commands.hpp"
#include "cli/machine.hpp"
#include "evaluator/statistics.hpp"
#include "report/run.hpp"

namespace lora::cli {

using namespace evaluator;
using namespace transforms;
using Trials = std::vector<protocol::Trial>;

namespace {

constexpr int kMaxSizes = 1000;
constexpr int kMaxDraws = 1000;
constexpr Seconds kTimeLimit{24 * 3600};
constexpr std::string_view kRow = "{:24} {:>6} {:>6} {:>8} {:>7} {:>9} {:>9}  {}\n";

double largest(const Trials& trials, double protocol::Trial::*figure) {
  double most = 0;
  for (const protocol::Trial& trial : trials) most = std::max(most, trial.*figure);
  return most;
}

void print_row(const Trials& trials) {
  Times eager;
  Times ours;
  double slowest = INFINITY;
  double repaired = 0;
  double surprise = 0;
  std::map<std::string, int> routes;
  int draws = 0;
  for (const protocol::Trial& trial : trials) {
    eager.push_back(trial.eager);
    ours.push_back(trial.ours);
    slowest = std::min(slowest, paired_speedup({trial.eager}, {trial.ours}).value);
    for (const protocol::Route& route : trial.routes) {
      ++draws;
      ++routes[route.text];
      repaired += route.repaired;
      surprise = std::max(surprise, route.surprise);
    }
  }
  std::vector<std::string> shares;
  shares.reserve(routes.size());
  for (const auto& [text, count] : routes)
    shares.push_back(routes.size() > 1 ? fmt::format("{} of {}", count, text) : text);
  fmt::print(kRow, trials.front().family, draws,
             fmt::format("{:.2f}", largest(trials, &protocol::Trial::worst)),
             fmt::format("{:.2f}x", paired_speedup(eager, ours).value),
             fmt::format("{:.2f}x", slowest), fmt::format("{:.2f}%", 100 * repaired / draws),
             fmt::format("{:.1f}", surprise), fmt::join(shares, "; "));
  std::fflush(stdout);
}

}  // namespace

void stress_command(const Words& words) {
  std::string path;
  std::string workload_name;
  int sizes = 0;
  int family_sizes = 0;
  int draws = 0;
  po::options_description options("Checks and times a trace's plans on many fresh inputs");
  // clang-format off
  options.add_options()
      ("workload", po::value(&workload_name)->default_value("fp32_unit")->value_name("NAME"), "the mode, and the scale of the inputs")
      ("sizes", po::value(&sizes)->default_value(100)->value_name("N"), "random sizes for Gaussian inputs")
      ("family-sizes", po::value(&family_sizes)->default_value(2)->value_name("N"), "and for each harder family")
      ("draws", po::value(&draws)->default_value(100)->value_name("N"), "at each size");
  // clang-format on
  Tools tools;
  options.add(tools.options());
  if (!parse(words, "stress TRACE [options]", options, &path)) return;
  require(sizes >= 1 && sizes <= kMaxSizes && family_sizes >= 0 && family_sizes <= kMaxSizes,
          "--sizes is from 1 to {0}, and --family-sizes from 0 to {0}", kMaxSizes);
  require(draws >= 1 && draws <= kMaxDraws, "--draws is from 1 to {}, not {}", kMaxDraws, draws);
  const Workload workload = workload_named(workload_name);
  const Trace trace = report::load_trace(report::trace_file(path));

  require(trace.problem->is_course(),
          "stress is for the course's operator; `bench` checks any other");
  const ScratchFolder logs;
  const Deadline deadline = Deadline::after(kTimeLimit);
  const std::unique_ptr<WorkerPool> workers = tools.start_workers(logs.path(), deadline);
  const protocol::Card& card = workers->card();
  require(!card.name.empty(), "stress needs a GPU");
  GpuEvaluator evaluator(*workers, {tools.compiler_for(card, target_for(card, nullptr)), trace,
                                    std::random_device()()});
  fmt::print("{} on the {}. Errors are shares of the tolerance; surprises are in deviations.\n\n",
             workload.name(), card.name);
  fmt::print(kRow, "family", "draws", "error", "speedup", "least", "repaired", "surprise",
             "served by");

  Trials all;
  try {
    for (int family = 0;; ++family) {
      const Trials trials = evaluator.stress(trace, workload, family,
                                             family == 0 ? sizes : family_sizes, draws, deadline);
      if (trials.empty()) break;
      print_row(trials);
      all.insert(all.end(), trials.begin(), trials.end());
    }
  } catch (const Rejection& rejection) {
    refuse("the file {}: {}", rejection.kind_name(), rejection.reason);
  }
  fmt::print("\nBeyond its result a call held at most {:.2f} matrices of that size.\n",
             largest(all, &protocol::Trial::extra_matrices));
  fmt::print("A first call with a shape held at most {:.2f}, and took at most {:.0f} ms.\n",
             largest(all, &protocol::Trial::first_extra_matrices),
             largest(all, &protocol::Trial::first_milliseconds));
  require(largest(all, &protocol::Trial::worst) <= 1, "{} fails the gate", path);
}

}  // namespace lora::cli
