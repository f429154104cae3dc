#include "evaluator/history.hpp"

namespace lora::evaluator {

using namespace transforms;

namespace {

constexpr size_t kMaxBytes = size_t{1} << 28;
constexpr size_t kMaxKernels = 64;

constexpr std::array<std::pair<const char*, double KernelProfile::*>, 9> kCounters{
    {{"microseconds", &KernelProfile::microseconds},
     {"tensor", &KernelProfile::tensor},
     {"fma", &KernelProfile::fma},
     {"memory", &KernelProfile::memory},
     {"shared", &KernelProfile::shared},
     {"conflicts", &KernelProfile::conflicts},
     {"occupancy", &KernelProfile::occupancy},
     {"active", &KernelProfile::active},
     {"registers", &KernelProfile::registers}}};

double rounded(double figure) { return std::round(figure * 1e4) / 1e4; }

History::Header parse_first(std::string_view line) {
  const Json json = parse_header(line, "measurements", kVersionWithOperator);
  History::Header header{field<bool>(json, "predicted")};
  if (!json.contains("target")) return header;
  const Problem* problem = problem_field(json);
  return {header.predicted,
          field<std::string>(json, "card"),
          &named(ir::kTargets, field<std::string>(json, "target"), "target"),
          sizes_field(json, *problem),
          field<std::vector<std::string>>(json, "options"),
          problem};
}

History::Candidate parse_candidate(const Json& json, const History::Header& header) {
  History::Candidate candidate{{workload_named(field<std::string>(json, "workload"),
                                               all_workloads(header.problem, header.sizes)),
                                {}},
                               parse_measurement(json),
                               field<double>(json, "seconds")};
  for (const Json& action : list(json, "actions", PlanTrace::kMaxSteps))
    candidate.plan.steps.push_back({Action::parse(action.get<std::string>())});
  return candidate;
}

}  // namespace

std::string History::Header::line() const {
  Json json = header_of("measurements", *problem);
  json.update({{"predicted", predicted},
               {"card", card},
               {"target", target->name},
               {"sizes", transforms::to_json(sizes)},
               {"options", options}});
  return json_line(json);
}

size_t for_each_line(std::string_view text, const std::function<void(std::string_view)>& visit) {
  size_t start = 0;
  int number = 0;
  for (size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n', start)) {
    const std::string_view line = text.substr(start, end - start);
    at_place(fmt::format("line {}", ++number), [&] {
      if (line.find_first_not_of(" \r") != std::string_view::npos) visit(line);
    });
    start = end + 1;
  }
  return start;
}

History History::parse(std::string_view text) {
  std::optional<History> history;
  const size_t whole = for_each_line(text, [&](std::string_view line) {
    if (!history) {
      history = {parse_first(line)};
    } else if (const Json json = parse_json(line); field<std::string>(json, "event") == "measure") {
      history->candidates.push_back(parse_candidate(json, history->header));
    }
  });
  if (!history) return {};
  history->whole_bytes = whole;
  return std::move(*history);
}

History History::read(const fs::path& file) {
  const std::string text = read_file(file, kMaxBytes);
  return at_place(file, [&] { return parse(text); });
}

History::Header History::read_header(const fs::path& file) {
  const std::string text = read_file(file, kMaxBytes);
  const size_t end = text.find('\n', text.find('{'));
  return at_place(file, [&] { return parse(std::string_view(text).substr(0, end + 1)).header; });
}

Json to_json(const Measurement& result) {
  if (!result.rejection) return {{"speedup", rounded(result.speedup)}};
  return {{"rejected",
           {{"kind", result.rejection->kind_name()}, {"reason", result.rejection->reason}}}};
}

Measurement parse_measurement(const Json& record) {
  constexpr double kIncredible = 1e4;
  if (!record.contains("rejected")) {
    const auto speedup = field<double>(record, "speedup");
    require(speedup >= 0 && speedup < kIncredible, "{} is not a speedup", speedup);
    return {speedup};
  }
  const auto& names = Rejection::kKindNames;
  const auto kind = field<std::string>(record.at("rejected"), "kind");
  require(contains(names, kind), "'{}' is no kind of rejection", kind);
  return {0, Rejection{static_cast<Rejection::Kind>(std::find(names.begin(), names.end(), kind) -
                                                    names.begin()),
                       field<std::string>(record.at("rejected"), "reason")}};
}

Json to_json(const Profile& profile) {
  Json kernels = Json::array();
  for (const KernelProfile& kernel : profile) {
    Json& json = kernels.emplace_back(Json{{"op", kernel.op}});
    for (const auto& [key, counter] : kCounters) json[key] = rounded(kernel.*counter);
  }
  return {{"kernels", kernels}};
}

Profile parse_profile(const Json& record) {
  Profile profile;
  for (const Json& json : list(record, "kernels", kMaxKernels)) {
    profile.push_back({field<std::string>(json, "op")});
    for (const auto& [key, counter] : kCounters) profile.back().*counter = field<double>(json, key);
  }
  return profile;
}

}  // namespace lora::evaluator
