

#include "ir/text_writer.hpp"
#include "report/pages.hpp"

namespace lora::report {

using namespace transforms;

namespace {

constexpr size_t kStepsShown = 3;

std::string without_markup(std::string text) {
  std::erase_if(text, [](unsigned char each) {
    return std::isalnum(each) == 0 && !contains(std::string_view(" .,:%-_"), each);
  });
  return text;
}

void list_largest_gains(TextWriter& out, const PlanTrace& plan) {
  std::multimap<double, const PlanTrace::Step*, std::greater<>> gains;

  for (const PlanTrace::Step& step : plan.steps) {
    if (const std::optional<double> gain = plan.gain_of(step)) gains.emplace(*gain, &step);
  }
  size_t shown = 0;
  for (const auto& [gain, step] : gains) {
    if (++shown > kStepsShown) break;
    const std::string finding = without_markup(step->evidence.substr(0, step->evidence.find(" (")));
    out.line("- `{}`: `{}` gained {:.0f}%.{}", plan.workload.name(), step->action.text(),
             100 * gain, finding.empty() ? "" : fmt::format(" Its profile before: {}.", finding));
  }
}

}  // namespace

std::string summary(const Run& run) {
  const auto& [trace, history] = run;
  TextWriter out;
  out.line("# lora-mcts: `{}`\n", title_of(trace));
  if (trace.plans.empty()) {
    out.line(
        "No plan has beaten PyTorch yet, so the file runs the reference expression in the "
        "library.");
    return out.text();
  }
  out.line(
      "A search rewrote the reference expression step by step, and tried {} candidates on {} ({}), "
      "for {}.",
      history.candidates.size(), without_markup(basis_of(trace)), trace.target->name,
      trace.problem->sizes_text(trace.sizes));
  out.line("\n| Workload | Candidates | Rejected | Steps | Speedup over eager, {} | 95% interval |",
           trace.predicted ? "predicted" : "measured");
  out.line("|---|---|---|---|---|---|");
  for (const Workload& workload : trace.workloads()) {
    const PlanTrace* plan = trace.first_plan(workload);
    if (plan == nullptr || !plan->speedup) continue;
    int tried = 0;
    int rejected = 0;
    for (const evaluator::History::Candidate& each : history.candidates) {
      tried += each.plan.workload == workload ? 1 : 0;
      rejected += each.plan.workload == workload && each.result.rejection ? 1 : 0;
    }
    const auto [value, low, high] = *plan->speedup;
    out.line("| `{}` | {} | {} | {} | {:.2f}x | {} |", workload.name(), tried, rejected,
             plan->steps.size(), value,
             trace.predicted ? "" : fmt::format("{:.3f} to {:.3f}", low, high));
  }
  out.line("\n## The largest gains\n");
  for (const PlanTrace& plan : trace.plans) {
    if (&plan == trace.first_plan(plan.workload)) list_largest_gains(out, plan);
  }
  out.line(
      "\nThe run folder has the whole account in `{}`. `lora-mcts replay RUN_DIR --out FILE` "
      "rebuilds the file.",
      kPageFile);
  return out.text();
}

}  // namespace lora::report
