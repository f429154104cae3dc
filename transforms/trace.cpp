#include "transforms/trace.hpp"

#include <nlohmann/json.hpp>

#include "ir/text_writer.hpp"

namespace lora::transforms {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kFormat = "lora-mcts-trace";
constexpr int kMaxDepth = 16;
constexpr size_t kMaxPlans = 16;
constexpr size_t kMaxSteps = 256;
// Below this a line has too few values for the guard's statistics. Above it a grid is too tall.
constexpr int kMinSize = 256;
constexpr int kMaxSize = 32768;

/// Runs `read`, and puts `place` before the cause of any failure.
template <class Read>
auto at_place(const std::string& place, Read read) {
  try {
    return read();
  } catch (const Refusal& refusal) {
    refuse("{}: {}", place, refusal.what());
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    refuse("{}: {}", place, cause.substr(cause.find("] ") + 2));
  }
}

template <class Value>
Value field(const Json& object, const char* key) {
  require(object.contains(key), "\"{}\" is missing", key);
  return at_place(key, [&] { return object.at(key).get<Value>(); });
}

const Json& list(const Json& object, const char* key, size_t limit) {
  require(object.contains(key) && object.at(key).is_array(), "\"{}\" must be a list", key);
  require(object.at(key).size() <= limit, "there are more than {} {}", limit, key);
  return object.at(key);
}

int size_field(const Json& sizes, const char* key) {
  const auto size = field<double>(sizes, key);
  require(size >= kMinSize && size <= kMaxSize && size == std::floor(size),
          "sizes are integers from {} to {}, not {}", kMinSize, kMaxSize, size);
  return static_cast<int>(size);
}

PlanTrace::Step parse_step(const Json& json) {
  PlanTrace::Step step{Action::parse(field<std::string>(json, "action"))};
  if (json.contains("speedup")) step.speedup = field<double>(json, "speedup");
  return step;
}

PlanTrace parse_plan(const Json& json) {
  PlanTrace plan{{named(kModes, field<std::string>(json, "mode"), "mode"),
                  named(kScales, field<std::string>(json, "inputs"), "kind of inputs")},
                 {}};
  for (const Json& step : list(json, "steps", kMaxSteps)) {
    plan.steps.push_back(
        at_place(fmt::format("step {}", plan.steps.size() + 1), [&] { return parse_step(step); }));
  }
  if (json.contains("speedup")) {
    const Json& speedup = json.at("speedup");
    plan.speedup = {field<double>(speedup, "value"), field<double>(speedup, "low"),
                    field<double>(speedup, "high")};
  }
  return plan;
}

double rounded(double figure) { return std::round(figure * 1e4) / 1e4; }

Json to_json(const PlanTrace& plan) {
  Json json{{"mode", plan.workload.mode.name}, {"inputs", plan.workload.scale.name}};
  if (plan.speedup) {
    json["speedup"] = {{"value", rounded(plan.speedup->value)},
                       {"low", rounded(plan.speedup->low)},
                       {"high", rounded(plan.speedup->high)}};
  }
  json["steps"] = Json::array();
  for (const auto& [action, speedup] : plan.steps) {
    Json& step = json["steps"].emplace_back(Json{{"action", action.text()}});
    if (speedup) step["speedup"] = rounded(*speedup);
  }
  return json;
}

}  // namespace

Actions PlanTrace::actions() const {
  Actions all;
  for (const Step& step : steps) all.push_back(step.action);
  return all;
}

Trace Trace::parse(std::string_view json) {
  require(json.size() <= kMaxBytes, "a trace has at most {} bytes", kMaxBytes);
  const Json root = at_place("not a trace", [&] {
    return Json::parse(json, [](int depth, Json::parse_event_t, const Json&) {
      require(depth <= kMaxDepth, "it is nested more than {} deep", kMaxDepth);
      return true;
    });
  });
  require(root.contains("format") && root.at("format") == kFormat,
          R"(not a trace: "format" must be "{}")", kFormat);
  const auto version = field<double>(root, "version");
  require(version == kVersion, "the trace has format version {}; this release reads version {}",
          version, kVersion);

  const auto sizes = field<Json>(root, "sizes");
  Trace trace{&named(ir::kTargets, field<std::string>(root, "target"), "target"),
              {size_field(sizes, "min"), size_field(sizes, "max")}};
  require(trace.sizes.min <= trace.sizes.max, "the least size is above the greatest");
  if (root.contains("card")) trace.card = field<std::string>(root, "card");
  if (root.contains("predicted")) trace.predicted = field<bool>(root, "predicted");
  for (const Json& plan : list(root, "plans", kMaxPlans)) {
    trace.plans.push_back(
        at_place(fmt::format("plan {}", trace.plans.size() + 1), [&] { return parse_plan(plan); }));
  }
  return trace;
}

std::string Trace::json() const {
  Json root{{"format", kFormat},      {"version", kVersion},
            {"target", target->name}, {"sizes", {{"min", sizes.min}, {"max", sizes.max}}},
            {"card", card},           {"predicted", predicted},
            {"plans", Json::array()}};
  for (const PlanTrace& plan : plans) root["plans"].push_back(to_json(plan));
  return root.dump(2) + '\n';
}

std::string Trace::text() const {
  const std::string_view basis = predicted ? "predicted" : "measured";
  TextWriter out;
  out.line("Target {}, sizes {} to {}. Speedups over PyTorch eager, {} {} {}.", target->name,
           sizes.min, sizes.max, basis, predicted ? "for" : "on", card);
  if (plans.empty()) out.line("There is no plan but the reference expression in the library.");
  for (const PlanTrace& plan : plans) {
    out.blank();
    out.line("{}{}", plan.workload.name(),
             plan.speedup ? fmt::format(": {:.2f}x {}", plan.speedup->value, basis) : "");
    out.line("  {:>8} {:>8}  step", "speedup", "gain");
    double before = 1;
    for (const auto& [action, speedup] : plan.steps) {
      if (!speedup) {
        out.line("  {:>8} {:>8}  {}", "-", "-", action.text());
        continue;
      }
      out.line("  {:7.2f}x {:+7.0f}%  {}", *speedup, 100 * (*speedup / before - 1), action.text());
      before = *speedup;
    }
  }
  return out.text();
}

}  // namespace lora::transforms
