// The commands that need no GPU: they read traces, and describe what traces are made of.
#include <fmt/ranges.h>

#include "cli/commands.hpp"
#include "evaluator/assemble.hpp"
#include "ir/printer.hpp"
#include "report/pages.hpp"
#include "transforms/registry.hpp"

namespace lora::cli {

using namespace evaluator;
using namespace transforms;

namespace {

void show_ir(const Trace& trace) {
  for (const PlanTrace& plan : trace.plans) {
    ir::Program program = plan.workload.reference();
    fmt::print("# {}: the reference\n{}\n", plan.workload.name(), ir::to_text(program));
    for (const Action& action : plan.actions()) {
      program = action.apply(program, *trace.target);
      fmt::print("# {}: after {}\n{}\n", plan.workload.name(), action.text(), ir::to_text(program));
    }
  }
}

}  // namespace

void trace_command(const Words& words) {
  std::string run;
  std::string format;
  po::options_description options("Prints the best trace of a run");
  options.add_options()("format",
                        po::value(&format)->default_value("json")->value_name("json|text|dot"),
                        "text shows each step with its gain and profile; dot draws the tree");
  if (!parse(words, "trace RUN_DIR [--format json|text|dot]", options, &run)) return;
  require(format == "json" || format == "text" || format == "dot",
          "--format is json, text or dot, not '{}'", format);
  const Trace trace = report::load_trace(report::trace_file(run));
  fmt::print("{}", format == "json"   ? trace.json()
                   : format == "text" ? trace.text()
                                      : report::dot_graph(report::Run::read(run)));
}

void report_command(const Words& words) {
  std::string run;
  std::string output;
  po::options_description options("Rebuilds the HTML report of a run");
  options.add_options()("out", po::value(&output)->value_name("FILE"),
                        "by default report.html in the run folder");
  if (!parse(words, "report RUN_DIR [--out FILE]", options, &run)) return;
  const fs::path page = output.empty() ? fs::path(run) / report::kPageFile : fs::path(output);
  write_atomically(page, report::html_page(report::Run::read(run)));
  fmt::print("Wrote {}.\n", page.string());
}

void replay_command(const Words& words) {
  std::string source;
  std::string output;
  bool show = false;
  po::options_description options("Rebuilds the file of a trace, or of a run folder");
  options.add_options()                                                     //
      ("out", po::value(&output)->value_name("FILE"), "where to write it")  //
      ("show-ir", po::bool_switch(&show), "print the program after each step");
  if (!parse(words, "replay TRACE --out FILE [--show-ir]", options, &source)) return;
  require(show || !output.empty(), "replay needs --out FILE, --show-ir or both");
  const fs::path file = report::trace_file(source);
  const Trace trace = report::load_trace(file);
  require(!fs::exists(output) || fs::is_other(output) || !fs::equivalent(file, output),
          "--out would overwrite the trace");
  const codegen::Module module = assemble(trace);
  if (show) show_ir(trace);
  if (!output.empty()) write_atomically(output, codegen::emit_extension(module));
}

void transforms_command(const Words& words) {
  if (!parse(words, "transforms", po::options_description("Lists the transformations"))) return;
  for (const Transformation& each : registry()) {
    fmt::print("{}({})\n    {}\n    Needs: {}\n", each.name, fmt::join(each.parameters, ", "),
               each.summary, each.needs);
  }
}

}  // namespace lora::cli
