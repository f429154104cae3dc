#include "cli/campaign.hpp"

#include <thread>

#include "mcts/step_gains.hpp"

namespace lora::cli {

using namespace evaluator;
using namespace transforms;

namespace {

constexpr Seconds kTick{0.05};
constexpr Seconds kReportEvery{10};
constexpr Seconds kPromoteEvery{20};
constexpr Seconds kLongestLastPromotion{25};
constexpr double kLoadTimeMargin = 1.2;

}  // namespace

Campaign::Outcome Campaign::run(const mcts::Search::Settings& settings,
                                const std::atomic<bool>& interrupted) {
  const Clock::time_point start = Clock::now();
  // A short budget is shared: without a search there would be nothing to load.
  load_time_ = std::min(load_time_.load(), deadline_.left() / 2);
  last_promotion_ = std::min(kLongestLastPromotion, deadline_.left() / 12);
  mcts::Search search(settings, parts_.evaluator, ladder_, deadline_);
  // Predictions are over in seconds, and publishing on the way would only delay the last file.
  std::future<void> supervisor = std::async(
      empty_.predicted ? std::launch::deferred : std::launch::async, [&] { supervise(search); });
  for (Deadline report = Deadline::after(kReportEvery); search.running();
       std::this_thread::sleep_for(kTick)) {
    const bool failed = supervisor.wait_for(Seconds(0)) == std::future_status::ready;
    if (interrupted || failed || Clock::now() >= search_end()) break;
    if (!report.passed()) continue;
    parts_.progress.standings(search.standings(), empty_.predicted);
    report = Deadline::after(kReportEvery);
  }
  search.stop();
  const Seconds searched = Clock::now() - start;
  supervisor.get();

  parts_.progress.say("The search is over. Confirming the best plans.");
  ladder_.promote(parts_.evaluator,
                  deadline_.within(std::max(
                      last_promotion_, deadline_.left() - load_time_.load() * kLoadTimeMargin)));
  Trace trace = ladder_.trace();
  std::future<void> publishing = std::async(std::launch::async, [&] { publish(ladder_.trace()); });
  const bool sound = measure_afresh(trace);
  if (sound && parts_.explains) explain(trace, settings.jobs, interrupted);
  publishing.get();
  if (!sound) parts_.publisher.replace_output(trace = empty_);
  return {trace, search.standings(), searched, broken_ || !sound};
}

void Campaign::explain(Trace& trace, int jobs, const std::atomic<bool>& interrupted) const {
  std::stop_source stop;
  std::future<void> work = std::async(std::launch::async, [&] {
    mcts::measure_steps(trace, parts_.evaluator, jobs, {deadline_.time, stop.get_token()});
  });
  do {
    if (interrupted) stop.request_stop();
  } while (work.wait_for(kTick) != std::future_status::ready);
  work.get();
}

void Campaign::supervise(const mcts::Search& search) {
  for (Deadline next = Deadline::after(kPromoteEvery); search.running();
       std::this_thread::sleep_for(kTick)) {
    if (!next.passed()) continue;
    ladder_.promote(parts_.evaluator, deadline_);
    if (search.running() && Clock::now() + load_time_.load() < search_end())
      publish(ladder_.trace());
    next = Deadline::after(kPromoteEvery);
  }
}

TimePoint Campaign::search_end() const {
  return deadline_.time - last_promotion_ - kLoadTimeMargin * load_time_.load();
}

void Campaign::publish(const Trace& trace) {
  if (parts_.publisher.is_published(trace)) return;
  parts_.progress.say("Building a better file with PyTorch's load.");
  const Clock::time_point start = Clock::now();
  const std::optional<std::string> failure =
      parts_.publisher.publish(trace, parts_.python, parts_.gpu, deadline_);
  load_time_ = Clock::now() - start;
  broken_ = failure && !deadline_.passed();
  parts_.progress.say(failure ? "It is not published: " + *failure
                              : "It passed, and is published.");
}

bool Campaign::measure_afresh(Trace& trace) {
  std::vector<Workload> done;
  for (PlanTrace& plan : trace.plans) {
    if (contains(done, plan.workload)) continue;
    done.push_back(plan.workload);
    const Confirmation result = parts_.evaluator.confirm(trace, empty_, plan.workload, deadline_);
    if (!result.rejection) {
      plan.speedup = result.speedup;
      plan.by_size = result.by_size;
    } else if (result.rejection->kind != Rejection::Kind::kTimeout) {
      parts_.progress.say("The best file failed a fresh check, and is withdrawn: " +
                          result.rejection->reason);
      return false;
    }
  }
  return true;
}

}  // namespace lora::cli
