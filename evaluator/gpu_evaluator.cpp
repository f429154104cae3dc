#include "evaluator/gpu_evaluator.hpp"

#include <thread>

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
constexpr int kRoundsForFewSizes = 2;
/// A candidate is not timed if the compiler's spills leave less than this share of its forecast.
constexpr double kSpoiledBySpills = 0.6;
/// In milliseconds. A layer's call may take only microseconds, most of them the host's.
constexpr double kRoundOfLayers = 1.5;
constexpr int kConfirmingRounds = 21;
constexpr Seconds kScreeningLimit{30};
constexpr Seconds kConfirmingLimit{120};

template <class Builds>
std::vector<std::string> paths_of(const Builds& builds) {
  std::vector<std::string> paths;
  paths.reserve(builds.size());
  for (const auto& build : builds) paths.push_back(build.get()->path());
  return paths;
}

/// Another program may hold the GPU's memory for a while, which says nothing of the candidate.
std::vector<protocol::Timing> ask_patiently(WorkerPool& workers, const protocol::Request& request,
                                            Seconds limit, const Deadline& deadline) {
  constexpr int kRetries = 2;
  for (int retries = kRetries;; --retries) {
    try {
      return workers.ask(request, limit, deadline).timings;
    } catch (const Rejection& rejection) {
      if (retries == 0 || deadline.passed() ||
          rejection.reason.find("out of memory") == std::string::npos)
        throw;
      std::this_thread::sleep_for(Seconds(1));
    }
  }
}

std::vector<std::string> kernels_of(const ir::Program& program) {
  std::vector<std::string> names;
  for (const ir::Op& op : program.ops) {
    if (!op.in_library) names.push_back(op.name);
  }
  return names;
}

/// Gives each plan its launches. A kernel that had no blocks to run is missing from them.
std::vector<Profile> deal_out(const Profile& launches,
                              const std::vector<std::vector<std::string>>& kernels) {
  if (launches.empty()) return {};
  std::vector<Profile> profiles;
  auto next = launches.begin();
  for (const std::vector<std::string>& names : kernels) {
    profiles.emplace_back();
    for (const std::string& name : names) {
      if (next != launches.end() && next->op == name) profiles.back().push_back(*next++);
    }
  }
  return profiles;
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

GpuEvaluator::GpuEvaluator(WorkerPool& workers, Settings settings)
    : workers_(workers),
      settings_(std::move(settings)),
      model_(*settings_.empty.target, settings_.empty.sizes, settings_.empty.problem),
      builds_(settings_.compiler),
      random_(settings_.seed),
      screening_sizes_(settings_.empty.problem->is_square()
                           ? draw_sizes({kWholeTile, 4, 1, kWholeTile, 2, kWholeTile})
                           : std::vector<int>{}) {}

protocol::Request GpuEvaluator::request_for(const Workload& workload) const {
  return {.files = {},
          .tf32 = workload.mode.precision == ir::Type::kTf32,
          .scaled = workload.scale != kUnitVariance,
          .inputs = settings_.inputs,
          .round_milliseconds = workload.tokens ? kRoundOfLayers : 0};
}

protocol::Request GpuEvaluator::screening_of(const Workload& workload, const Library& library,
                                             int plan) const {
  protocol::Request request = request_for(workload);
  request.files = {std::vector<std::string>{library.path()}};
  request.plans = {plan};
  request.sizes = screening_sizes(workload);
  request.rounds = (request.tf32 ? kScreeningRoundsInTf32 : kScreeningRounds) +
                   (request.sizes.size() == 1 || workload.tokens ? kRoundsForFewSizes : 0);
  return request;
}

std::vector<int> GpuEvaluator::screening_sizes(const Workload& workload) const {
  return workload.tokens ? workload.typical_tokens() : screening_sizes_;
}

std::vector<int> GpuEvaluator::confirming_sizes(const Workload& workload) {
  if (!workload.tokens) return draw_sizes({kWholeTile, 1, kWholeTile, 4, 2});
  std::vector<int> sizes = workload.typical_tokens();
  const std::lock_guard lock(mutex_);
  const int least = workload.tokens->min;
  for (const int size : {least, std::uniform_int_distribution(least, sizes.front())(random_)}) {
    if (!contains(sizes, size)) sizes.push_back(size);
  }
  return sizes;
}

std::vector<int> GpuEvaluator::draw_sizes(const std::vector<int>& multiples) {
  const std::lock_guard lock(mutex_);
  const auto [least, greatest] = settings_.empty.sizes;
  if (least == greatest && multiples.front() != kAnySize) return {least};
  std::vector<int> sizes;
  for (const int multiple : multiples) {
    std::vector<int> fitting;
    for (int size = least; size <= greatest; ++size) {
      if (multiple == kAnySize || std::gcd(size, kWholeTile) == multiple) fitting.push_back(size);
    }
    std::erase_if(fitting, [&](int size) { return multiple != kAnySize && contains(sizes, size); });
    sizes.push_back(fitting.empty() ? greatest : fitting[random_() % fitting.size()]);
  }
  return sizes;
}

GpuEvaluator::Build GpuEvaluator::build(std::vector<PlanTrace> plans, const Deadline& deadline) {
  Trace trace = settings_.empty;
  trace.plans = std::move(plans);
  return builds_.start(codegen::emit_core(assemble(trace)), deadline);
}

std::vector<GpuEvaluator::Build> GpuEvaluator::start_builds(const Trace& trace,
                                                            const Workload& workload,
                                                            const Deadline& deadline) {
  std::vector<Build> builds;
  for (const PlanTrace& plan : trace.plans) {
    if (plan.workload.shares_calls(workload)) builds.push_back(build({plan}, deadline));
  }
  if (builds.empty()) builds.push_back(build({}, deadline));
  return builds;
}

std::pair<GpuEvaluator::Build, int> GpuEvaluator::find_build(const PlanTrace& plan,
                                                             const Deadline& deadline) {
  const std::lock_guard lock(mutex_);
  const auto found = together_.find(plan.texts());
  return found != together_.end() ? found->second : std::pair{build({plan}, deadline), 0};
}

void GpuEvaluator::prepare(const std::vector<PlanTrace>& plans, const Deadline& deadline) {
  for (const PlanTrace& plan : plans) build({plan}, deadline);
}

void GpuEvaluator::reject_heavy_spills(const PlanTrace& plan, const Library& library) const {
  const ir::Program program = plan.program(*settings_.empty.target);
  const auto speedup = [&](const Spills& spills) {
    return model_.forecast(program, plan.workload, spills).speedup;
  };
  if (speedup(library.spills) >= kSpoiledBySpills * speedup({})) return;
  const auto worst =
      std::max_element(library.spills.begin(), library.spills.end(),
                       [](const auto& a, const auto& b) { return a.second < b.second; });
  throw Rejection{Rejection::Kind::kSpills,
                  fmt::format("{} spills {} bytes", worst->first, worst->second)};
}

double GpuEvaluator::screen(const protocol::Request& request, const Deadline& deadline) {
  const std::vector<protocol::Timing> timings =
      ask_patiently(workers_, request, kScreeningLimit, deadline);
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
    const std::shared_ptr<Library> library = build({plan}, deadline).get();
    if (checks == Checks::kAsShipped) reject_heavy_spills(plan, *library);
    protocol::Request request = screening_of(plan.workload, *library, 0);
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

std::vector<Measurement> GpuEvaluator::measure_together(const std::vector<PlanTrace>& plans,
                                                        const Deadline& deadline) {
  const Build core = build(plans, deadline);
  std::vector<Measurement> results;
  for (const PlanTrace& plan : plans) {
    const auto index = static_cast<int>(results.size());
    try {
      results.push_back({screen(screening_of(plan.workload, *core.get(), index), deadline)});
      const std::lock_guard lock(mutex_);
      together_[plan.texts()] = {core, index};
    } catch (const Rejection& rejection) {
      results.push_back({0, rejection});
    }
  }
  return results;
}

std::vector<Profile> GpuEvaluator::profile(const std::vector<PlanTrace>& plans,
                                           const Deadline& deadline) {
  if (settings_.profiler == nullptr || !settings_.profiler->works() || plans.empty()) return {};
  protocol::Request request = request_for(plans.front().workload);
  request.job = protocol::Job::kLaunch;
  request.sizes = {screening_sizes(plans.front().workload).front()};
  std::vector<Build> builds;
  std::vector<std::vector<std::string>> kernels;
  for (const PlanTrace& plan : plans) {
    auto [core, index] = find_build(plan, deadline);
    builds.push_back(std::move(core));
    request.plans.push_back(index);
    kernels.push_back(kernels_of(plan.program(*settings_.empty.target)));
  }
  try {
    for (const std::string& path : paths_of(builds)) request.files.push_back({path});
  } catch (const Rejection&) {
    return {};
  }
  if (!any_of(kernels, [](const auto& names) { return !names.empty(); })) return {};
  return deal_out(settings_.profiler->launches(request, deadline), kernels);
}

Confirmation GpuEvaluator::confirm(const Trace& challenger, const Trace& incumbent,
                                   const Workload& workload, const Deadline& deadline) {
  try {
    const std::array files{start_builds(challenger, workload, deadline),
                           start_builds(incumbent, workload, deadline)};
    protocol::Request request = request_for(workload);
    request.files = {paths_of(files[0]), paths_of(files[1])};
    request.sizes = confirming_sizes(workload);
    request.rounds = kConfirmingRounds;
    request.thorough = true;
    request.families = workload.problem->has_guard(workload.tokens);
    const std::vector<protocol::Timing> timings =
        ask_patiently(workers_, request, kConfirmingLimit, deadline);
    Confirmation result{speedup(timings, 1, 0), speedup(timings, 1, 2)};
    for (size_t index = 0; index < timings.size(); ++index) {
      result.by_size.push_back({request.sizes[index], speedup({timings[index]}, 1, 0),
                                median(timings[index].milliseconds.at(1))});
    }
    return result;
  } catch (const Rejection& rejection) {
    return {.rejection = rejection};
  }
}

std::vector<protocol::Trial> GpuEvaluator::stress(const Trace& trace, const Workload& workload,
                                                  int family, int sizes, int draws,
                                                  const Deadline& deadline) {
  constexpr int kSizesAtOnce = 10;
  protocol::Request request = request_for(workload);
  const std::vector<Build> builds = start_builds(trace, workload, deadline);
  request.files = {paths_of(builds)};
  request.job = protocol::Job::kStress;
  request.family = family;
  request.rounds = draws;
  std::vector<protocol::Trial> all;
  for (; sizes > 0; sizes -= kSizesAtOnce) {
    request.sizes =
        draw_sizes(std::vector(static_cast<size_t>(std::min(sizes, kSizesAtOnce)), kAnySize));
    const std::vector<protocol::Trial> trials =
        workers_.ask(request, deadline.left(), deadline).trials;
    all.insert(all.end(), trials.begin(), trials.end());
  }
  return all;
}

}  // namespace lora::evaluator
