#include "evaluator/measurement_log.hpp"

#include <cstring>

#include "evaluator/protocol.hpp"

namespace lora::evaluator {

using namespace transforms;
using Json = nlohmann::json;

namespace {

constexpr int kVersion = 1;

Json actions_of(const PlanTrace& plan) {
  Json actions = Json::array();
  for (const PlanTrace::Step& step : plan.steps) actions.push_back(step.action.text());
  return actions;
}

Json record(std::string_view event, const Workload& workload, Seconds elapsed,
            const std::optional<Rejection>& rejection) {
  Json json{{"event", event}, {"workload", workload.name()}, {"seconds", elapsed.count()}};
  if (rejection)
    json["rejected"] = {{"kind", rejection->kind_name()}, {"reason", rejection->reason}};
  return json;
}

}  // namespace

MeasurementLog::MeasurementLog(Evaluator& inner, fs::path path, bool predicted)
    : inner_(inner), path_(std::move(path)), file_(path_, std::ios::app) {
  append(protocol::line(
      {{"format", "lora-mcts-measurements"}, {"version", kVersion}, {"predicted", predicted}}));
}

Measurement MeasurementLog::measure(const PlanTrace& plan, Checks checks,
                                    const Deadline& deadline) {
  Measurement result = inner_.measure(plan, checks, deadline);
  if (result.rejection && deadline.passed()) return result;  // That says nothing of the candidate.

  const bool is_candidate = checks == Checks::kAsShipped;
  Json json = record(is_candidate ? "measure" : "step", plan.workload, Clock::now() - start_,
                     result.rejection);
  json["actions"] = actions_of(plan);
  if (!result.rejection) json["speedup"] = result.speedup;
  const std::lock_guard lock(mutex_);
  append(protocol::line(json));
  if (is_candidate) {
    ++totals_.measured;
    if (result.rejection) ++totals_.rejections[result.rejection->kind_name()];
  }
  return result;
}

Confirmation MeasurementLog::confirm(const Trace& challenger, const Trace& incumbent,
                                     const Workload& workload, const Deadline& deadline) {
  Confirmation result = inner_.confirm(challenger, incumbent, workload, deadline);
  Json json = record("confirm", workload, Clock::now() - start_, result.rejection);
  for (const PlanTrace& plan : challenger.plans) {
    if (plan.workload == workload) json["plans"].push_back(actions_of(plan));
  }
  if (!result.rejection) {
    json["speedup"] = {result.speedup.low, result.speedup.value, result.speedup.high};
    json["gain"] = {result.gain.low, result.gain.value, result.gain.high};
  }
  const std::lock_guard lock(mutex_);
  append(protocol::line(json));
  return result;
}

MeasurementLog::Totals MeasurementLog::totals() const {
  const std::lock_guard lock(mutex_);
  return totals_;
}

void MeasurementLog::append(const std::string& line) {
  if (!(file_ << line << '\n' << std::flush))
    refuse("cannot write {}: {}", path_.string(), std::strerror(errno));
}

}  // namespace lora::evaluator
