#include "cli/progress.hpp"

#include <fmt/ranges.h>

#include "ir/text_writer.hpp"

namespace lora::cli {

using namespace evaluator;
using namespace transforms;

void Progress::say(const std::string& text) const {
  const auto seconds = static_cast<int>(Seconds(Clock::now() - start_).count());
  fmt::print("[{:2}:{:02}] {}\n", seconds / 60, seconds % 60, printable(text));
  std::fflush(stdout);
}

void Progress::opening(const Trace& empty, const mcts::Search::Settings& settings,
                       bool tf32_first) const {
  say(fmt::format(
      "{} {} ({}), with seed {}.",
      empty.predicted
          ? "There is no GPU, so every figure is predicted. Searching on the cost model of the"
          : "Searching on the",
      empty.card, empty.target->name, settings.seed));
  if (tf32_first) say("PyTorch starts in TF32 mode here, so that mode comes first.");
  if (const size_t count = settings.resumed.candidates.size(); count > 0)
    say(fmt::format("Resuming after {} candidates.", count));
  size_t known = 0;
  for (const History& run : settings.knowledge) known += run.candidates.size();
  if (known > 0)
    say(fmt::format("The knowledge base has {} candidates of earlier runs to start from.", known));
}

void Progress::standings(const std::vector<mcts::Search::Standing>& standings,
                         bool predicted) const {
  int measured = 0;
  std::vector<std::string> bests;
  for (const mcts::Search::Standing& each : standings) {
    measured += each.measured;
    bests.push_back(fmt::format("{} {:.2f}x", each.workload.name(), std::max(each.best, 1.0)));
  }
  say(fmt::format("{:5} candidates; best {}: {}", measured, predicted ? "predicted" : "so far",
                  fmt::join(bests, ", ")));
}

std::string closing_table(const Trace& trace, const std::vector<mcts::Search::Standing>& standings,
                          const MeasurementLog::Totals& totals, Seconds searched,
                          const mcts::Search::Settings& settings) {
  TextWriter out;
  out.line(
      "Speedup over PyTorch eager, {} {}, {}:", trace.predicted ? "predicted for" : "measured on",
      trace.card, trace.problem->sizes_text(trace.sizes));
  Seconds choosing{};
  constexpr std::string_view kRow = "  {:21} {:>10} {:>6} {:>10} {:>15}";
  out.line(kRow, "workload", "candidates", "steps", trace.predicted ? "predicted" : "speedup",
           "95% interval");
  for (const mcts::Search::Standing& each : standings) {
    choosing += each.choosing;
    const PlanTrace* plan = trace.first_plan(each.workload);
    if (plan == nullptr || !plan->speedup) {
      out.line(kRow, each.workload.name(), each.measured, "-", "no gain", "-");
      continue;
    }
    const auto& [value, low, high] = *plan->speedup;
    out.line(kRow, each.workload.name(), each.measured, plan->steps.size(),
             fmt::format("{:.2f}x", value),
             trace.predicted ? "-" : fmt::format("{:.3f} - {:.3f}", low, high));
  }
  out.line("{} distinct candidates in {:.0f} s, {:.0f} a minute.", totals.measured,
           searched.count(), 60 * totals.measured / std::max(searched.count(), 1.0));
  for (const auto& [kind, count] : totals.rejections)
    out.line("  Rejected because it {}: {}", kind, count);
  out.line("Choosing them took {:.1f} s, which is {:.1f}% of the time of {} job{}.",
           choosing.count(), 100 * choosing / (searched * settings.jobs), settings.jobs,
           settings.jobs == 1 ? "" : "s");
  if (settings.adviser != nullptr) {
    const auto [asked, answered, suggestions] = settings.adviser->totals();
    out.line("The adviser answered {} of {} questions, with {} suggestions.", answered, asked,
             suggestions);
  }
  return out.text();
}

}  // namespace lora::cli
