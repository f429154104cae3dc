#include "evaluator/measurement_log.hpp"

namespace lora::evaluator {

using namespace transforms;

MeasurementLog::MeasurementLog(Evaluator& inner, const fs::path& file, const History& earlier,
                               Say copy)
    : inner_(inner),
      start_(Clock::now() -
             Seconds(earlier.candidates.empty() ? 0 : earlier.candidates.back().seconds)),
      journal_(file, earlier.whole_bytes),
      copy_(std::move(copy)) {
  if (earlier.whole_bytes == 0) journal_.append(earlier.header.line());
}

Measurement MeasurementLog::measure(const PlanTrace& plan, Checks checks,
                                    const Deadline& deadline) {
  Measurement result = inner_.measure(plan, checks, deadline);
  if (result.rejection && deadline.passed()) return result;  // That says nothing of the candidate.

  const bool is_candidate = checks == Checks::kAsShipped;
  Json fields = to_json(result);
  fields["actions"] = plan.texts();
  append(is_candidate ? "measure" : "step", plan.workload, fields);
  if (!is_candidate) return result;
  const std::lock_guard lock(mutex_);
  ++totals_.measured;
  if (result.rejection) {
    ++totals_.rejections[result.rejection->kind_name()];
    totals_.last_rejection = result.rejection;
  }
  return result;
}

std::vector<Profile> MeasurementLog::profile(const std::vector<PlanTrace>& plans,
                                             const Deadline& deadline) {
  std::vector<Profile> profiles = inner_.profile(plans, deadline);
  for (size_t index = 0; index < profiles.size(); ++index) {
    Json fields = to_json(profiles[index]);
    fields["actions"] = plans[index].texts();
    append("profile", plans[index].workload, fields);
  }
  return profiles;
}

Confirmation MeasurementLog::confirm(const Trace& challenger, const Trace& incumbent,
                                     const Workload& workload, const Deadline& deadline) {
  Confirmation result = inner_.confirm(challenger, incumbent, workload, deadline);
  Json fields =
      result.rejection
          ? to_json(Measurement{0, result.rejection})
          : Json{{"speedup", {result.speedup.low, result.speedup.value, result.speedup.high}},
                 {"gain", {result.gain.low, result.gain.value, result.gain.high}}};
  for (const PlanTrace& plan : challenger.plans) {
    if (plan.workload == workload) fields["plans"].push_back(plan.texts());
  }
  append("confirm", workload, fields);
  return result;
}

MeasurementLog::Totals MeasurementLog::totals() const {
  const std::lock_guard lock(mutex_);
  return totals_;
}

void MeasurementLog::append(std::string_view event, const Workload& workload, const Json& fields) {
  const std::lock_guard lock(mutex_);
  Json record{{"event", event},
              {"workload", workload.name()},
              {"seconds", Seconds(Clock::now() - start_).count()}};
  record.update(fields);
  const std::string line = json_line(record);
  journal_.append(line);
  if (copy_ && event == "measure") copy_(line);
}

}  // namespace lora::evaluator
