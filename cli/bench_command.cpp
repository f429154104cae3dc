#include "cli/commands.hpp"
#include "cli/machine.hpp"
#include "evaluator/loaded_file.hpp"
#include "evaluator/statistics.hpp"
#include "transforms/json.hpp"

namespace lora::cli {

using namespace evaluator;
using namespace transforms;

namespace {

constexpr int kRounds = 6;
constexpr int kMaxSquareSize = 32768;
constexpr Seconds kTimeLimit{3600};
constexpr std::string_view kRow = "{:21} {:14} {:>8} {:>15} {:>6}  {}\n";

/// One operator's results on one workload.
struct Row {
  Times times;
  bool passed = true;
};

void print_row(const Workload& workload, const std::string& name, const Row& row, const Row& eager,
               const std::vector<int>& sizes, const ir::Target& card) {
  std::string by_size;
  double share = 1;
  for (size_t index = 0; index < sizes.size(); ++index) {
    const double milliseconds = median(row.times[index]);
    by_size += fmt::format(" {:7.4f}", milliseconds);
    const double teraflops = workload.problem->flops(sizes[index]) / (milliseconds * 1e9);
    share *= std::pow(teraflops / card.peak_teraflops, 1 / static_cast<double>(sizes.size()));
  }
  const Speedup speedup = paired_speedup(eager.times, row.times);
  fmt::print(kRow, workload.name(), name, fmt::format("{:.2f}x", speedup.value),
             fmt::format("{:.3f} - {:.3f}", speedup.low, speedup.high),
             fmt::format("{:.0f}%", 100 * share), by_size + (row.passed ? "" : "  FAILS the gate"));
}

/// Returns whether the file passed the gate at every size.
bool bench(LoadedFile& file, const Workload& workload, const std::vector<int>& sizes,
           const ir::Target& card) {
  const Words operators{"eager", "addmm_", "torch.compile", "file"};
  std::string heading;
  for (const int size : sizes) heading += fmt::format(" {:7}", size);
  fmt::print("\n");
  fmt::print(kRow, "workload", "operator", "speedup", "95% interval", "limit", heading + "  (ms)");
  std::vector<Row> rows(operators.size());
  for (const int size : sizes) {
    const LoadedFile::Trial trial = file.attempt(operators, workload, size, kRounds);
    for (size_t index = 0; index < rows.size(); ++index) {
      rows[index].times.push_back(trial.milliseconds.at(index));
      rows[index].passed = rows[index].passed && trial.passed.at(index);
    }
  }
  for (size_t index = 0; index < rows.size(); ++index) {
    print_row(workload, operators[index], rows[index], rows.front(), sizes, card);
  }
  std::fflush(stdout);
  return rows.back().passed;
}

/// Those of `asked` that are the workload's, or if none were asked for, some typical ones.
std::vector<int> sizes_for(const Workload& workload, std::vector<int> asked, SizeRange range) {
  if (asked.empty() && workload.tokens) return workload.typical_tokens();
  if (asked.empty())
    return range == SizeRange{}
               ? std::vector{3584, 3901, 4096, 4300, 4608}
               : std::vector{range.min, (range.min + range.max) / 2 | 1, range.max};
  std::erase_if(asked, [&](int size) {
    return workload.tokens && !workload.tokens->has(std::clamp(size, range.min, range.max));
  });
  return asked;
}

}  // namespace

void bench_command(const Words& words) {
  std::string path;
  std::vector<int> sizes;
  po::options_description options(
      "Checks and times a generated file, or any with the course's interface, beside PyTorch");
  options.add_options()("size", po::value(&sizes)->value_name("D"),
                        "a square size, or a count of tokens; may be repeated");
  Tools tools;
  options.add(tools.options());
  if (!parse(words, "bench FILE.cu [--size D]...", options, &path)) return;
  const std::string source = read_file(path);
  const Described described = at_place(path, [&] { return read_description(source); });
  for (const int size : sizes) {
    if (!described.problem->is_square()) described.problem->range(size, size);
    require(!described.problem->is_square() || (size >= 1 && size <= kMaxSquareSize),
            "--size is from 1 to {}, not {}", kMaxSquareSize, size);
  }

  const ScratchFolder logs;
  const Deadline deadline = Deadline::after(kTimeLimit);
  const protocol::Card card = tools.start_workers(logs.path(), deadline)->card();
  require(!card.name.empty(), "bench needs a GPU");
  const ir::Target& like = target_for(card, nullptr);
  fmt::print("Building {} with PyTorch's load, to time it on the {}.\n", path, card.name);
  fmt::print("The limit is one 16-bit product at the {} TFLOP/s of the {}.\n", like.peak_teraflops,
             like.card);
  std::fflush(stdout);
  Command python = tools.launchers().front();
  python.push_back(tools.python());
  LoadedFile file(python, source, described, logs.path() / "load.log", deadline);

  bool passed = true;
  for (const Workload& workload : all_workloads(described.problem, described.sizes)) {
    const std::vector<int> own = sizes_for(workload, sizes, described.sizes);
    if (!own.empty()) passed = bench(file, workload, own, like) && passed;
  }
  require(passed, "{} fails the gate", path);
}

}  // namespace lora::cli
