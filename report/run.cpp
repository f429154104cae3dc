#include "report/run.hpp"

#include "evaluator/publisher.hpp"

namespace lora::report {

using namespace evaluator;
using namespace transforms;

Run Run::read(const fs::path& folder) {
  require(fs::is_directory(folder), "{} is not a run folder", folder.string());
  const fs::path log = folder / History::kFile;
  return {load_trace(trace_file(folder)), fs::exists(log) ? History::read(log) : History{}};
}

fs::path trace_file(const fs::path& path) {
  return fs::is_directory(path) ? path / Publisher::kTraceFile : path;
}

Trace load_trace(const fs::path& file) {
  const std::string text = read_file(file, Trace::kMaxBytes);
  return at_place(file, [&] { return Trace::parse(text); });
}

std::string title_of(const Trace& trace) {
  return "Y = " +
         (trace.problem->is_course() ? "W X + A (Bᵀ X)" : trace.problem->expression().text);
}

std::string basis_of(const Trace& trace) {
  if (trace.card.empty()) return "no card yet";
  return (trace.predicted ? "the cost model of the " : "the ") + trace.card;
}

}  // namespace lora::report
