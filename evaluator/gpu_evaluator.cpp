#include "evaluator/gpu_evaluator.hpp"

#include "evaluator/assemble.hpp"
#include "evaluator/statistics.hpp"

namespace lora::evaluator {

using namespace transforms;

namespace {

constexpr int kWholeTile = 128;
constexpr int kAnySize = 0;
constexpr int kScreeningRounds = 3;
/// Its calls are five times shorter, and as noisy.
constexpr int kScreeningRoundsInTf32 = 9;
/// A candidate within this share of the best is timed for this many times as long.
constexpr double kContender = 0.99;
constexpr int kContenderRounds = 3;
constexpr int kConfirmingRounds = 21;
constexpr Seconds kScreeningLimit{30};
constexpr Seconds kConfirmingLimit{120};

protocol::Request request_for(const Workload& workload) {
  return {{}, workload.mode.precision == ir::Type::kTf32, workload.scale == kFanInScaled};
}

template <class Builds>
std::vector<std::string> paths_of(const Builds& builds) {
  std::vector<std::string> paths;
  paths.reserve(builds.size());
  for (const auto& build : builds) paths.push_back(build.get()->path());
  return paths;
}

/// Of operator `ours` over operator `theirs`, where eager is 0 and the files count from 1.
Speedup speedup(const std::vector<protocol::Timing>& timings, size_t ours, size_t theirs) {
  Times our_times;
  Times their_times;
  for (const protocol::Timing& timing : timings) {
    our_times.push_back(timing.milliseconds.at(ours));
    their_times.push_back(timing.milliseconds.at(theirs));
  }
  return paired_speedup(their_times, our_times);
}

}  // namespace

GpuEvaluator::GpuEvaluator(Compiler compiler, WorkerClient& worker, Trace empty, uint64_t seed)
    : compiler_(std::move(compiler)),
      worker_(worker),
      empty_(std::move(empty)),
      random_(seed),
      screening_sizes_(draw_sizes({kWholeTile, 4, 1, kWholeTile})) {}

std::vector<int> GpuEvaluator::draw_sizes(const std::vector<int>& multiples) {
  const std::lock_guard lock(mutex_);
  std::vector<int> sizes;
  for (const int multiple : multiples) {
    std::vector<int> fitting;
    for (int size = empty_.sizes.min; size <= empty_.sizes.max; ++size) {
      if (multiple == kAnySize || std::gcd(size, kWholeTile) == multiple) fitting.push_back(size);
    }
    sizes.push_back(fitting.empty() ? empty_.sizes.max : fitting[random_() % fitting.size()]);
  }
  return sizes;
}

std::string GpuEvaluator::core_of(std::vector<PlanTrace> plans) const {
  Trace trace = empty_;
  trace.plans = std::move(plans);
  return codegen::emit_core(assemble(trace));
}

GpuEvaluator::Build GpuEvaluator::start_build(const std::string& core, const Deadline& deadline) {
  const std::lock_guard lock(builds_mutex_);
  Build& build = builds_[core];
  if (!build.valid())
    build = std::async(std::launch::async, [this, core, deadline] {
      return std::make_shared<Library>(compiler_.compile(core, deadline));
    });
  return build;
}

std::vector<GpuEvaluator::Build> GpuEvaluator::start_builds(const Trace& trace, const Mode& mode,
                                                            const Deadline& deadline) {
  std::vector<Build> builds;
  for (const PlanTrace& plan : trace.plans) {
    if (plan.workload.mode == mode) builds.push_back(start_build(core_of({plan}), deadline));
  }
  if (builds.empty()) builds.push_back(start_build(core_of({}), deadline));
  return builds;
}

void GpuEvaluator::prepare(const std::vector<PlanTrace>& plans, const Deadline& deadline) {
  std::map<std::string, Build> wanted;
  for (const PlanTrace& plan : plans) {
    const std::string core = core_of({plan});
    wanted[core] = start_build(core, deadline);
  }
  const std::lock_guard lock(builds_mutex_);
  builds_.swap(wanted);
}

double GpuEvaluator::screen(const protocol::Request& request, const Deadline& deadline) {
  const std::vector<protocol::Timing> timings =
      worker_.ask(request, kScreeningLimit, deadline).timings;
  std::vector<protocol::Timing> served = timings;
  std::erase_if(served, [](const protocol::Timing& each) { return !each.objection.empty(); });
  if (served.empty()) throw Rejection{Rejection::Kind::kStepsAside, timings.at(0).objection};
  // Where a plan steps aside the library runs, which must not flatter a slow plan.
  return std::min(speedup(timings, 1, 0).value, speedup(served, 1, 0).value);
}

double GpuEvaluator::best_of(const Workload& workload, double found) {
  const std::lock_guard lock(mutex_);
  double& best = best_[workload.name()];
  return best = std::max(best, found);
}

Measurement GpuEvaluator::measure(const PlanTrace& plan, Checks checks, const Deadline& deadline) {
  try {
    const Library library = compiler_.compile(core_of({plan}), deadline);
    protocol::Request request = request_for(plan.workload);
    request.files = {std::vector<std::string>{library.path()}};
    request.sizes = screening_sizes_;
    request.rounds = request.tf32 ? kScreeningRoundsInTf32 : kScreeningRounds;
    request.bypass = checks == Checks::kBypassed;
    double found = screen(request, deadline);
    // A lucky figure would mislead the search for good, so a would-be leader is timed again.
    if (checks == Checks::kAsShipped && found > kContender * best_of(plan.workload, 0)) {
      request.rounds *= kContenderRounds;
      found = screen(request, deadline);
      best_of(plan.workload, found);
    }
    return {found};
  } catch (const Rejection& rejection) {
    return {0, rejection};
  }
}

Confirmation GpuEvaluator::confirm(const Trace& challenger, const Trace& incumbent,
                                   const Workload& workload, const Deadline& deadline) {
  try {
    const std::array files{start_builds(challenger, workload.mode, deadline),
                           start_builds(incumbent, workload.mode, deadline)};
    protocol::Request request = request_for(workload);
    request.files = {paths_of(files[0]), paths_of(files[1])};
    request.sizes = draw_sizes({kWholeTile, 1, kWholeTile, 4, 2});
    request.rounds = kConfirmingRounds;
    request.thorough = true;
    const std::vector<protocol::Timing> timings =
        worker_.ask(request, kConfirmingLimit, deadline).timings;
    return {speedup(timings, 1, 0), speedup(timings, 1, 2)};
  } catch (const Rejection& rejection) {
    return {.rejection = rejection};
  }
}

std::vector<protocol::Trial> GpuEvaluator::stress(const Trace& trace, const Workload& workload,
                                                  int family, int sizes, int draws,
                                                  const Deadline& deadline) {
  constexpr int kSizesAtOnce = 10;
  protocol::Request request = request_for(workload);
  request.files = {paths_of(start_builds(trace, workload.mode, deadline))};
  request.family = family;
  request.rounds = draws;
  std::vector<protocol::Trial> all;
  for (; sizes > 0; sizes -= kSizesAtOnce) {
    request.sizes =
        draw_sizes(std::vector(static_cast<size_t>(std::min(sizes, kSizesAtOnce)), kAnySize));
    const std::vector<protocol::Trial> trials =
        worker_.ask(request, deadline.left(), deadline).trials;
    all.insert(all.end(), trials.begin(), trials.end());
  }
  return all;
}

}  // namespace lora::evaluator
