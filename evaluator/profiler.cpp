#include "evaluator/profiler.hpp"

#include <fmt/ranges.h>

#include <boost/tokenizer.hpp>
#include <sstream>

#include "evaluator/compiler.hpp"

namespace lora::evaluator {
namespace {

constexpr std::string_view kPrefix = "kernel_";

constexpr const char* kTime = "gpu__time_duration.sum";
constexpr const char* kTensor = "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed";
constexpr const char* kFma = "sm__pipe_fma_cycles_active.avg.pct_of_peak_sustained_elapsed";
constexpr const char* kDram = "dram__throughput.avg.pct_of_peak_sustained_elapsed";
constexpr const char* kL2 = "lts__t_sectors.avg.pct_of_peak_sustained_elapsed";
constexpr const char* kShared =
    "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum.pct_of_peak_sustained_elapsed";
constexpr const char* kWavefronts = "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum";
constexpr const char* kConflicts = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum";
constexpr const char* kOccupancy = "sm__warps_active.avg.pct_of_peak_sustained_active";
constexpr const char* kActive = "sm__cycles_active.avg.pct_of_peak_sustained_elapsed";
constexpr const char* kRegisters = "launch__registers_per_thread";
constexpr std::array kMetrics{kTime,       kTensor,    kFma,       kDram,   kL2,       kShared,
                              kWavefronts, kConflicts, kOccupancy, kActive, kRegisters};

using Row = std::map<std::string, std::string>;

KernelProfile profile_of(Row row) {
  const auto number = [&](const char* metric) {
    require(row.contains(metric), "its report lacks {}", metric);
    std::erase(row[metric], ',');
    return std::atof(row[metric].c_str());
  };
  const auto share = [&](const char* metric) { return number(metric) / 100; };
  return {row["Kernel Name"].substr(kPrefix.size()),
          number(kTime) / 1e3,
          share(kTensor),
          share(kFma),
          std::max(share(kDram), share(kL2)),
          share(kShared),
          number(kConflicts) / std::max(number(kWavefronts), 1.0),
          share(kOccupancy),
          share(kActive),
          number(kRegisters)};
}

}  // namespace

Profile parse_counters(const std::string& report) {
  Profile launches;
  std::vector<std::string> columns;
  std::string complaint = "it saw no kernel";
  std::istringstream lines(report);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("==ERROR==") && complaint.starts_with("it saw")) complaint = line;
    if (!line.starts_with('"')) continue;
    const boost::tokenizer cells(line,
                                 boost::escaped_list_separator<char>(/*escapes=*/"", ",", "\""));
    if (columns.empty()) columns.assign(cells.begin(), cells.end());
    Row row;
    for (const std::string& cell : cells) {
      if (row.size() < columns.size()) row.emplace(columns[row.size()], cell);
    }
    if (row["Kernel Name"].starts_with(kPrefix)) launches.push_back(profile_of(row));
  }
  require(!launches.empty(), "{}", complaint);
  return launches;
}

Profile Profiler::run(const protocol::Request& request, const Deadline& deadline) {
  const ScratchFolder folder;
  const fs::path report = folder.path() / "counters.csv";
  const fs::path log = folder.path() / "log";
  Process process(
      workers_.beside_first({"env", "LC_ALL=C", ncu_, "--clock-control", "none", "--csv", "--page",
                             "raw", "--print-units", "base", "--print-kernel-base", "function",
                             "--kernel-name", fmt::format("regex:^{}", kPrefix), "--metrics",
                             fmt::format("{}", fmt::join(kMetrics, ",")), "--log-file", report,
                             workers_.program()}),
      log);
  if (process.receive(deadline)) {
    const auto turn = workers_.pause_first();
    process.send(request);
    process.receive(deadline);
  }
  process.end_input();
  const std::optional<std::string> failure = process.finish(deadline);
  require(fs::exists(report), "it {}: {}", failure.value_or("wrote no report"), first_error(log));
  return parse_counters(read_file(report));
}

Profile Profiler::launches(const protocol::Request& request, const Deadline& deadline) {
  constexpr Seconds kTimeLimit{240};
  const std::lock_guard lock(mutex_);
  try {
    if (works_ && !deadline.passed()) return run(request, deadline.within(kTimeLimit));
  } catch (const Refusal& failure) {
    if (deadline.passed()) return {};
    works_ = false;
    say_(fmt::format("Going on without Nsight Compute: {}", failure.what()));
  }
  return {};
}

}  // namespace lora::evaluator
