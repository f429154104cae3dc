#include "cli/trace_file.hpp"

#include "evaluator/publisher.hpp"

namespace lora::cli {

using namespace evaluator;
using namespace transforms;

fs::path trace_file(const fs::path& path) {
  return fs::is_directory(path) ? path / Publisher::kTraceFile : path;
}

Trace load_trace(const fs::path& file) {
  const std::string text = read_file(file, Trace::kMaxBytes);
  try {
    return Trace::parse(text);
  } catch (const Refusal& refusal) {
    refuse("{}: {}", file.string(), refusal.what());
  }
}

}  // namespace lora::cli
