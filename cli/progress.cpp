#include "cli/progress.hpp"

#include <fmt/ranges.h>

#include "ir/text_writer.hpp"

namespace lora::cli {

using namespace evaluator;
using namespace transforms;

void Progress::say(const std::string& text) const {
  const auto seconds = static_cast<int>(Seconds(Clock::now() - start_).count());
  fmt::print("[{:2}:{:02}] {}\n", seconds / 60, seconds % 60, text);
  std::fflush(stdout);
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
                          const MeasurementLog::Totals& totals, Seconds searched) {
  TextWriter out;
  out.line("Speedup over PyTorch eager, {} {}, sizes {} to {}:",
           trace.predicted ? "predicted for" : "measured on", trace.card, trace.sizes.min,
           trace.sizes.max);
  constexpr std::string_view kRow = "  {:12} {:>10} {:>6} {:>10} {:>15}";
  out.line(kRow, "workload", "candidates", "steps", trace.predicted ? "predicted" : "speedup",
           "95% interval");
  for (const mcts::Search::Standing& each : standings) {
    const auto plan =
        std::find_if(trace.plans.begin(), trace.plans.end(),
                     [&](const PlanTrace& one) { return one.workload == each.workload; });
    if (plan == trace.plans.end() || !plan->speedup) {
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
  return out.text();
}

}  // namespace lora::cli
