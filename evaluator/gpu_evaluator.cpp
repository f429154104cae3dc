#include "evaluator/gpu_evaluator.hpp"

#include <future>

#include "evaluator/assemble.hpp"
#include "evaluator/statistics.hpp"

namespace lora::evaluator {

using namespace transforms;

namespace {

constexpr int kWholeTile = 128;
constexpr int kScreeningRounds = 3;
constexpr int kConfirmingRounds = 21;
constexpr Seconds kScreeningLimit{30};
constexpr Seconds kConfirmingLimit{120};

protocol::Request request_for(const Workload& workload, std::vector<std::string> libraries) {
  return {std::move(libraries), workload.mode.precision == ir::Type::kTf32,
          workload.scale == kFanInScaled};
}

/// Of operator `ours` over operator `theirs`, where eager is 0 and the libraries count from 1.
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
  const std::lock_guard lock(random_mutex_);
  std::vector<int> sizes;
  for (const int multiple : multiples) {
    std::vector<int> fitting;
    for (int size = empty_.sizes.min; size <= empty_.sizes.max; ++size) {
      if (std::gcd(size, kWholeTile) == multiple) fitting.push_back(size);
    }
    sizes.push_back(fitting.empty() ? empty_.sizes.max : fitting[random_() % fitting.size()]);
  }
  return sizes;
}

Library GpuEvaluator::compile(const Trace& trace, const Deadline& deadline) {
  return compiler_.compile(codegen::emit_core(assemble(trace)), deadline);
}

Measurement GpuEvaluator::measure(const PlanTrace& plan, Checks checks, const Deadline& deadline) {
  try {
    Trace alone = empty_;
    alone.plans = {plan};
    const Library library = compile(alone, deadline);
    protocol::Request request = request_for(plan.workload, {library.path()});
    request.sizes = screening_sizes_;
    request.rounds = kScreeningRounds;
    request.bypass = checks == Checks::kBypassed;
    const std::vector<protocol::Timing> timings =
        worker_.ask(request, kScreeningLimit, deadline).timings;

    std::vector<protocol::Timing> served = timings;
    std::erase_if(served, [](const protocol::Timing& each) { return !each.objection.empty(); });
    if (served.empty()) throw Rejection{Rejection::Kind::kStepsAside, timings.at(0).objection};
    // Where a plan steps aside the library runs, which must not flatter a slow plan.
    return {std::min(speedup(timings, 1, 0).value, speedup(served, 1, 0).value)};
  } catch (const Rejection& rejection) {
    return {0, rejection};
  }
}

Confirmation GpuEvaluator::confirm(const Trace& challenger, const Trace& incumbent,
                                   const Workload& workload, const Deadline& deadline) {
  try {
    auto compiling = std::async(std::launch::async, [&] { return compile(incumbent, deadline); });
    const Library ours = compile(challenger, deadline);
    const Library theirs = compiling.get();
    protocol::Request request = request_for(workload, {ours.path(), theirs.path()});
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

}  // namespace lora::evaluator
