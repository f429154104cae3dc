#include <report_style.hpp>

#include "ir/printer.hpp"
#include "ir/text_writer.hpp"
#include "report/charts.hpp"
#include "report/difference.hpp"
#include "report/pages.hpp"

namespace lora::report {

using namespace transforms;

namespace {

constexpr size_t kSchedulesDrawn = 24;

class Page {
 public:
  explicit Page(const Run& run) : run_(run), trace_(run.trace) {
    out_.line(
        R"(<!doctype html><html lang="en"><meta charset="utf-8"><title>lora-mcts report</title>)");
    out_.line(R"(<meta name="viewport" content="width=device-width, initial-scale=1">)");
    out_.line(
        R"(<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">)");
    out_.line("<style>{}</style><main>", kEmbedded.front().text);
    overview();
    for (const Workload& workload : trace_.workloads()) section(workload);
    rejections();
    out_.line("</main></html>");
  }

  const std::string& text() const { return out_.text(); }

 private:
  /// Of one 16-bit product at the datasheet's rate.
  double share_of_limit(const SizeTiming& timing) const {
    return trace_.problem->flops(timing.size) / (timing.milliseconds * 1e9) /
           trace_.target->peak_teraflops;
  }

  void overview() {
    out_.line("<h1>{}</h1>", escaped(title_of(trace_)));
    out_.line(
        "<p>{} candidates on {}, for {} and {}. Speedups are over PyTorch eager, and "
        "are <b>{}</b>.</p>",
        run_.history.candidates.size(), escaped(basis_of(trace_)), trace_.target->name,
        trace_.problem->sizes_text(trace_.sizes), trace_.predicted ? "predicted" : "measured");
    if (trace_.plans.empty())
      out_.line("<p>The file has no plan but the reference expression in the library.</p>");
    out_.line(R"(<nav>)");
    for (const Workload& workload : trace_.workloads()) {
      const PlanTrace* plan = trace_.first_plan(workload);
      if (plan == nullptr || !plan->speedup) continue;
      const auto [value, low, high] = *plan->speedup;
      out_.line(
          R"(<a href="#{0}">{0}<strong>{1:.2f}x</strong><small>{2}</small></a>)", workload.name(),
          value,
          trace_.predicted ? "predicted" : fmt::format("95% interval {:.3f} to {:.3f}", low, high));
    }
    out_.line("</nav>");
  }

  void section(const Workload& workload) {
    const Branch tree = Branch::tree_of(run_, workload, kSchedulesDrawn);
    const PlanTrace* first = trace_.first_plan(workload);
    if (tree.schedules == 0 && first == nullptr) return;
    out_.line(R"(<section id="{0}"><h2>{0}</h2><div class="pair">)", workload.name());
    out_.line("<figure><figcaption>Each candidate, and the best so far</figcaption>{}</figure>",
              progress_chart(run_.history, workload));
    if (first != nullptr && !first->by_size.empty()) {
      out_.line(
          "<figure><figcaption>The file, timed afresh, with 95% "
          "intervals</figcaption>{}</figure></div>",
          size_chart(first->by_size));
      sizes(first->by_size);
    } else {
      out_.line("<p>The trace has no times by size.</p></div>");
    }
    if (tree.schedules > 0) {
      out_.line(
          "<h3>The tree</h3><p>The {} fastest schedules. Each row says how it differs from the one "
          "that it branches from.</p>",
          tree.schedules);
      out_.line(R"(<div class="wide">{}</div>)", tree_chart(tree));
    }
    for (const PlanTrace& plan : trace_.plans) {
      if (plan.workload == workload) steps(plan, &plan == first);
    }
    out_.line("</section>");
  }

  void sizes(std::vector<SizeTiming> timings) {
    std::sort(timings.begin(), timings.end(),
              [](const SizeTiming& a, const SizeTiming& b) { return a.size < b.size; });
    out_.line(
        R"(<div class="wide"><table><tr><th>Size<th>ms<th>Speedup<th>95% interval<th>Share of the limit: one 16-bit product at the {} TFLOP/s of the {})",
        trace_.target->peak_teraflops, trace_.target->card);
    for (const SizeTiming& each : timings) {
      out_.line(
          R"(<tr><td>{}<td>{:.3f}<td>{:.2f}x<td>{:.3f} to {:.3f}<td><meter value="{:.3f}"></meter> {:.0f}%)",
          each.size, each.milliseconds, each.speedup.value, each.speedup.low, each.speedup.high,
          share_of_limit(each), 100 * share_of_limit(each));
    }
    out_.line("</table></div>");
  }

  void steps(const PlanTrace& plan, bool is_first) {
    out_.line(R"(<details class="plan"{}><summary>{}: {} steps{}</summary>)",
              is_first ? " open" : "", is_first ? "The published plan" : "A plan to fall back on",
              plan.steps.size(), plan.speedup ? fmt::format(", {:.2f}x", plan.speedup->value) : "");
    out_.line(
        "<p>A step is timed with the open operations lowered plainly, so a kernel starts slow. "
        "Open one for its change to the IR.</p>");
    ir::Program program = plan.workload.reference();
    std::string text = ir::to_text(program);

    int number = 0;
    for (const PlanTrace::Step& step : plan.steps) {
      const auto& [action, speedup, evidence] = step;
      const std::optional<double> gain = plan.gain_of(step);
      out_.line(
          R"(<details class="step"><summary><span>{}</span><span class="{}">{}</span><span><code>{}</code><small>{}</small></span></summary><pre>)",
          speedup ? fmt::format("{:.2f}x", *speedup) : "–",
          gain > 0.02                ? "up"
          : gain.value_or(0) < -0.02 ? "down"
                                     : "flat",
          gain ? fmt::format("{:+.0f}%", 100 * *gain) : "", escaped(action.text()),
          evidence.empty() ? "" : "Before: " + escaped(evidence));
      program = at_place(fmt::format("{}, step {}", plan.workload.name(), ++number),
                         [&] { return step.action.apply(program, *trace_.target); });
      const std::string earlier = std::exchange(text, ir::to_text(program));
      for (const std::string& line : difference(earlier, text))
        out_.line("<{0}>{1}</{0}>", line.front() == '+' ? "ins" : "del", escaped(line));
      out_.line("</pre></details>");
    }
    out_.line("</details>");
  }

  void rejections() {
    struct Group {
      int count = 0;
      std::string example;
    };
    std::map<std::pair<std::string_view, std::string>, Group> groups;
    for (const auto& [plan, result, seconds] : run_.history.candidates) {
      if (!result.rejection) continue;
      // Reasons that differ only in a figure are one.
      const std::string& reason = result.rejection->reason;
      Group& group = groups[{result.rejection->kind_name(),
                             reason.substr(0, reason.find_first_of("0123456789"))}];
      group = {group.count + 1, reason};
    }
    out_.line(R"(<section id="rejections"><h2>Why candidates were rejected</h2>)");
    out_.line("{}", groups.empty() ? "<p>None was.</p>"
                                   : "<table><tr><th>Candidates<th>Each<th>For example");
    for (const auto& [key, group] : groups)
      out_.line("<tr><td>{}<td>{}<td>{}", group.count, key.first, escaped(group.example));
    out_.line("{}</section>", groups.empty() ? "" : "</table>");
  }

  const Run& run_;
  const Trace& trace_;
  TextWriter out_;
};

}  // namespace

std::string html_page(const Run& run) { return Page(run).text(); }

}  // namespace lora::report
