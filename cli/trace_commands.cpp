// The commands that need no GPU: they read traces, and describe what traces are made of.
#include <fmt/ranges.h>

#include "cli/commands.hpp"
#include "cli/trace_file.hpp"
#include "evaluator/assemble.hpp"
#include "ir/printer.hpp"
#include "transforms/registry.hpp"

namespace lora::cli {

using namespace evaluator;
using namespace transforms;

namespace {

void show_ir(const Trace& trace) {
  for (const PlanTrace& plan : trace.plans) {
    ir::Program program = reference_program(plan.workload.mode);
    fmt::print("# {}: the reference\n{}\n", plan.workload.name(), ir::to_text(program));
    for (const Action& action : plan.actions()) {
      program = action.apply(std::move(program), *trace.target);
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
                        po::value(&format)->default_value("json")->value_name("json|text"),
                        "text shows each step with its gain");
  if (!parse(words, "trace RUN_DIR [--format json|text]", options, &run)) return;
  require(format == "json" || format == "text", "--format is json or text, not '{}'", format);
  const Trace trace = load_trace(trace_file(run));
  fmt::print("{}", format == "json" ? trace.json() : trace.text());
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
  const fs::path file = trace_file(source);
  const Trace trace = load_trace(file);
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
