#include "transforms/trace.hpp"

#include <fmt/ranges.h>

#include "ir/text_writer.hpp"
#include "transforms/json.hpp"

namespace lora::transforms {
namespace {

constexpr size_t kMaxPlans = 128;
constexpr size_t kMaxTimedSizes = 64;

PlanTrace::Step parse_step(const Json& json) {
  PlanTrace::Step step{Action::parse(field<std::string>(json, "action"))};
  if (json.contains("speedup")) step.speedup = field<double>(json, "speedup");
  step.evidence = field_or<std::string>(json, "evidence", "");
  return step;
}

Speedup parse_speedup(const Json& json) {
  return {field<double>(json, "value"), field<double>(json, "low"), field<double>(json, "high")};
}

PlanTrace parse_plan(const Json& json, const Problem* problem) {
  PlanTrace plan{
      {named(kModes, field<std::string>(json, "mode"), "mode"),
       named(kScales, field<std::string>(json, "inputs"), "kind of inputs"), std::nullopt, problem},
      {}};
  require(plan.workload.mode.tensors == problem->dtype().type, "{} is not a mode of {}",
          plan.workload.mode.name, problem->dtype().name);
  if (!problem->is_square()) plan.workload.tokens = sizes_field(json, *problem, "tokens");
  for (const Json& step : list(json, "steps", PlanTrace::kMaxSteps)) {
    plan.steps.push_back(
        at_place(fmt::format("step {}", plan.steps.size() + 1), [&] { return parse_step(step); }));
  }
  if (json.contains("speedup")) plan.speedup = parse_speedup(json.at("speedup"));
  if (!json.contains("by_size")) return plan;
  for (const Json& each : list(json, "by_size", kMaxTimedSizes)) {
    const auto size = field<double>(each, "size");
    plan.by_size.push_back({problem->range(size, size).min,
                            parse_speedup(field<Json>(each, "speedup")),
                            field<double>(each, "milliseconds")});
  }
  return plan;
}

double rounded(double figure) { return std::round(figure * 1e4) / 1e4; }

Json speedup_json(const Speedup& speedup) {
  return {{"value", rounded(speedup.value)},
          {"low", rounded(speedup.low)},
          {"high", rounded(speedup.high)}};
}

Json plan_json(const PlanTrace& plan) {
  Json json{{"mode", plan.workload.mode.name}, {"inputs", plan.workload.scale.name}};
  if (plan.workload.tokens) json["tokens"] = to_json(*plan.workload.tokens);
  if (plan.speedup) {
    json["speedup"] = speedup_json(*plan.speedup);
  }
  for (const auto& [size, speedup, milliseconds] : plan.by_size) {
    json["by_size"].push_back({{"size", size},
                               {"speedup", speedup_json(speedup)},
                               {"milliseconds", rounded(milliseconds)}});
  }
  json["steps"] = Json::array();
  for (const auto& [action, speedup, evidence] : plan.steps) {
    Json& step = json["steps"].emplace_back(Json{{"action", action.text()}});
    if (speedup) step["speedup"] = rounded(*speedup);
    if (!evidence.empty()) step["evidence"] = evidence;
  }
  return json;
}

}  // namespace

std::optional<double> PlanTrace::gain_of(const Step& step) const {
  const std::optional<double> before = &step == steps.data() ? 1 : std::prev(&step)->speedup;
  if (!step.speedup || before.value_or(0) <= 0) return std::nullopt;
  return *step.speedup / *before - 1;
}

Actions PlanTrace::actions() const {
  Actions all;
  for (const Step& step : steps) all.push_back(step.action);
  return all;
}

std::vector<std::string> PlanTrace::texts() const {
  std::vector<std::string> all;
  for (const Step& step : steps) all.push_back(step.action.text());
  return all;
}

ir::Program PlanTrace::program(const ir::Target& target) const {
  return apply_all(actions(), workload.reference(), target);
}

std::string differences(const std::vector<std::string>& steps, const std::vector<std::string>& base,
                        size_t most) {
  std::vector<std::string> found;
  for (const auto& [sign, ours, theirs] : {std::tuple{"+", &steps, &base}, {"-", &base, &steps}}) {
    for (const std::string& step : *ours) {
      if (!contains(*theirs, step)) found.push_back(sign + step);
    }
  }
  if (found.size() > most) {
    found[most] = fmt::format("and {} more", found.size() - most);
    found.resize(most + 1);
  }
  return fmt::format("{}", fmt::join(found, " "));
}

std::vector<Workload> Trace::workloads() const {
  std::vector<Workload> all = all_workloads(problem, sizes);
  for (const PlanTrace& plan : plans) {
    if (!contains(all, plan.workload)) all.push_back(plan.workload);
  }
  return all;
}

const PlanTrace* Trace::first_plan(const Workload& workload) const {
  const auto found = std::find_if(plans.begin(), plans.end(),
                                  [&](const PlanTrace& each) { return each.workload == workload; });
  return found != plans.end() ? &*found : nullptr;
}

Trace Trace::parse(std::string_view json) {
  require(json.size() <= kMaxBytes, "a trace has at most {} bytes", kMaxBytes);
  const Json root = parse_header(json, "trace", kVersionWithOperator);
  Trace trace{&named(ir::kTargets, field<std::string>(root, "target"), "target")};
  trace.problem = problem_field(root);
  trace.sizes = sizes_field(root, *trace.problem);
  if (root.contains("card")) trace.card = field<std::string>(root, "card");
  if (root.contains("predicted")) trace.predicted = field<bool>(root, "predicted");
  for (const Json& plan : list(root, "plans", kMaxPlans)) {
    trace.plans.push_back(at_place(fmt::format("plan {}", trace.plans.size() + 1),
                                   [&] { return parse_plan(plan, trace.problem); }));
  }
  return trace;
}

std::string Trace::json() const {
  Json root = header_of("trace", *problem);
  root.update({{"target", target->name},
               {"sizes", to_json(sizes)},
               {"card", card},
               {"predicted", predicted},
               {"plans", Json::array()}});
  for (const PlanTrace& plan : plans) root["plans"].push_back(plan_json(plan));
  return root.dump(2) + '\n';
}

std::string Trace::text() const {
  const std::string_view basis = predicted ? "predicted" : "measured";
  TextWriter out;
  if (!problem->is_course()) out.line("{}", problem->expression().text);
  out.line("Target {}, {}. Speedups over PyTorch eager, {} {} {}.", target->name,
           problem->sizes_text(sizes), basis, predicted ? "for" : "on", printable(card));
  if (plans.empty()) out.line("There is no plan but the reference expression in the library.");
  for (const PlanTrace& plan : plans) {
    out.blank();
    out.line("{}{}", plan.workload.name(),
             plan.speedup ? fmt::format(": {:.2f}x {}", plan.speedup->value, basis) : "");
    out.line("  {:>8} {:>8}  step", "speedup", "gain");
    for (const PlanTrace::Step& step : plan.steps) {
      const std::optional<double> gain = plan.gain_of(step);
      out.line("  {:>8} {:>8}  {}", step.speedup ? fmt::format("{:.2f}x", *step.speedup) : "-",
               gain ? fmt::format("{:+.0f}%", 100 * *gain) : "-", step.action.text());
      if (!step.evidence.empty()) out.line("{:23}before: {}", "", printable(step.evidence));
    }
  }
  return out.text();
}

}  // namespace lora::transforms
