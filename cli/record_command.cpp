#include "cli/commands.hpp"
#include "cli/machine.hpp"
#include "cli/progress.hpp"
#include "evaluator/parallel.hpp"
#include "mcts/landscape.hpp"

namespace lora::cli {

using namespace evaluator;
using namespace transforms;
using mcts::Landscape;
using mcts::Walk;

namespace {

/// Neighbouring schedules have most of their kernels in common.
constexpr size_t kSchedulesInACore = 48;
constexpr size_t kSchedulesInAProfile = 64;

/// Calls `work` with the plans of each `size` schedules, and `note` with each schedule and its
/// result.
template <class Work, class Note>
void in_batches(const std::vector<Walk>& schedules, size_t size, int jobs, Work work, Note note) {
  std::mutex mutex;
  for_each_in_parallel((schedules.size() + size - 1) / size, jobs, [&](size_t batch) {
    std::vector<PlanTrace> plans;
    for (size_t index = batch * size; index < schedules.size() && plans.size() < size; ++index)
      plans.push_back(schedules[index].plan());
    const auto results = work(plans);
    const std::lock_guard lock(mutex);
    for (size_t index = 0; index < results.size(); ++index)
      note(schedules[batch * size + index], results[index]);
  });
}

/// The landscape so far, if `output` has one.
Landscape landscape_for(const fs::path& space, const fs::path& output) {
  const std::string text = read_file(space, Trace::kMaxBytes);
  if (output.empty() || !fs::exists(output))
    return at_place(space, [&] { return Landscape::of_space(text); });
  Landscape begun = at_place(output, [&] { return Landscape::parse(read_file(output)); });
  require(begun.header_line() == json_line(at_place(space, [&] { return parse_json(text); })),
          "{} is the landscape of another space", output.string());
  return begun;
}

}  // namespace

void record_command(const Words& words) {
  std::string space;
  std::string output;
  std::string budget;
  Tools tools;
  po::options_description options("Measures every schedule of a closed space, or goes on doing so");
  options.add_options()  //
      ("out", po::value(&output)->value_name("FILE"),
       "the landscape; without it, only count the schedules")  //
      ("budget", po::value(&budget)->default_value("2h")->value_name("TIME"), "when to stop");
  options.add(tools.options());
  if (!parse(words, "record SPACE --out FILE", options, &space)) return;
  const Progress progress(Seconds(0));
  const Deadline deadline = Deadline::after(parse_duration(budget));
  Landscape landscape = landscape_for(space, output);
  std::vector<Walk> open = landscape.schedules();
  std::erase_if(open, [&](const Walk& each) { return landscape.speedup(each).has_value(); });
  progress.say(fmt::format("{} of {} schedules are to be measured.", open.size(),
                           landscape.schedules().size()));
  if (output.empty()) return;

  const ScratchFolder logs;
  const mcts::Space& searched = landscape.root().space();
  Machine machine(tools, {searched.target, landscape.sizes()}, logs.path(), progress.sayer(),
                  deadline);
  GpuEvaluator& gpu = machine.gpu_evaluator("record");
  const std::string& card = machine.empty_trace().card;
  require(landscape.card().empty() || landscape.card() == card, "{} began on the {}", output,
          landscape.card());
  const Claim claim(output);
  Journal journal(output, landscape.whole_bytes());
  if (landscape.whole_bytes() == 0) journal.append(landscape.header_line());

  // The GPU waits for the first cores, and this fills that time.
  auto compiled =
      std::async(landscape.card().empty() ? std::launch::async : std::launch::deferred,
                 [&] { return machine.time_torch_compile({searched.workload}, deadline); });
  const int jobs = std::max(1, spare_cores());
  in_batches(
      open, std::min(kSchedulesInACore, open.size() / static_cast<size_t>(jobs) + 1), jobs,
      [&](const std::vector<PlanTrace>& plans) { return gpu.measure_together(plans, deadline); },
      [&](const Walk& schedule, const Measurement& result) {
        if (!result.rejection || !deadline.passed())
          journal.append(landscape.measurement_line(schedule, result));
      });
  if (landscape.card().empty()) journal.append(landscape.card_line(card, compiled.get().front()));

  const std::vector<Walk> unprofiled = landscape.unprofiled();
  progress.say(fmt::format("Profiling {} schedules, which between them have every kernel.",
                           unprofiled.size()));
  in_batches(
      unprofiled, kSchedulesInAProfile, 1,
      [&](const std::vector<PlanTrace>& plans) { return gpu.profile(plans, deadline); },
      [&](const Walk& schedule, const Profile& profile) {
        journal.append(landscape.profile_line(schedule, profile));
      });
  require(!deadline.passed(), "the budget is spent; the same command goes on from here");
  progress.say(fmt::format("Wrote {}.", output));
}

}  // namespace lora::cli
