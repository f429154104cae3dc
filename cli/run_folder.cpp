#include "cli/run_folder.hpp"

#include <fmt/chrono.h>

#include "evaluator/publisher.hpp"

namespace lora::cli {

using namespace evaluator;

namespace {

constexpr const char* kRuns = "runs";

fs::path made(fs::path folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  require(!error, "cannot make {}: {}", folder.string(), error.message());
  return folder;
}

}  // namespace

RunFolder::RunFolder(fs::path path, bool resume)
    : path_(made(std::move(path))), claim_(path_ / History::kFile) {
  if (!fs::exists(path_ / Publisher::kTraceFile) && !fs::exists(path_ / History::kFile)) return;
  require(resume, "{} already holds a run; choose another --run-dir, or --resume it",
          path_.string());
  report::Run run = report::Run::read(path_);
  if (run.history.whole_bytes > 0) earlier_ = std::move(run);
}

fs::path RunFolder::fresh() {
  const std::string stem =
      fmt::format("{}/{:%Y-%m-%d_%H-%M-%S}", kRuns, fmt::localtime(std::time(nullptr)));
  return fs::exists(stem)
             ? fresh_name(stem + "_run", [](const std::string& name) { return fs::exists(name); })
             : stem;
}

fs::path RunFolder::last() {
  std::map<fs::file_time_type, fs::path> runs;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(kRuns, absent)) {
    const fs::path& folder = entry.path();
    const fs::file_time_type time = fs::last_write_time(folder / History::kFile, absent);
    if (!absent) runs[time] = folder;
  }
  require(!runs.empty(), "{}/ has no search to resume", kRuns);
  return runs.rbegin()->second;
}

}  // namespace lora::cli
