// The four tests of every transformation. Its case is cases/NAME.json, and the IR that is expected
// is cases/NAME.ir, which LORA_UPDATE_GOLDEN=1 rewrites.
#include <nlohmann/json.hpp>

#include "ir/fingerprint.hpp"
#include "ir/printer.hpp"
#include "tests/support.hpp"
#include "transforms/registry.hpp"

namespace lora::testing {
namespace {

using namespace transforms;

class Rewrite : public ::testing::TestWithParam<std::string> {
 protected:
  static std::string path(std::string_view extension) {
    return fmt::format("{}/transforms/cases/{}.{}", LORA_TESTS_DIR, GetParam(), extension);
  }

  /// A case's "layer" has the sizes of the linear layout in bfloat16. Null stands for the course.
  Workload workload_of(const nlohmann::json& part) const {
    const nlohmann::json sizes = part.value("layer", test_case.value("layer", nlohmann::json()));
    if (!sizes.is_null()) return layer(kLayouts.back().expression, "bfloat16", sizes, 20);
    return {mode(part.value("mode", test_case.value("mode", "fp32"))), kFanInScaled};
  }

  const nlohmann::json test_case = nlohmann::json::parse(evaluator::read_file(path("json")));
  const Workload workload = workload_of(test_case);
  const ir::Target& limits = target(test_case.value("target", "sm_86"));
  const Lines setup = test_case.at("setup");
  const Action action = Action::parse(test_case.at("action").get<std::string>());
  const ir::Program before = program_of(plan_of(setup, workload));
  const ir::Program rewritten = action.apply(before, limits);
};

TEST_P(Rewrite, GivesTheExpectedIr) {
  const std::string text =
      fmt::format("{}\n# {}\n\n{}", to_text(before), action.text(), to_text(rewritten));
  if (std::getenv("LORA_UPDATE_GOLDEN") != nullptr) evaluator::write_atomically(path("ir"), text);
  EXPECT_EQ(text, evaluator::read_file(path("ir")));
  EXPECT_EQ(action.transformation->name, GetParam());
  EXPECT_NE(canonical_hash(before), canonical_hash(rewritten));
  const ir::Fingerprint known(before);
  EXPECT_EQ(ir::Fingerprint(rewritten, before, &known).whole, canonical_hash(rewritten));
  EXPECT_FALSE(candidates(*action.transformation, before).empty());
}

TEST_P(Rewrite, ComputesTheSameNumbers) {
  const ir::Inputs inputs = inputs_for(workload);
  EXPECT_LE(largest_difference(interpret(before, inputs), interpret(rewritten, inputs)),
            test_case.value("tolerance", 0.0));
}

TEST_P(Rewrite, RefusesWithTheCause) {
  ASSERT_FALSE(test_case.at("refusals").empty());
  for (const nlohmann::json& each : test_case.at("refusals")) {
    Lines steps = each.value("setup", setup);
    for (const std::string& more : each.value("then", Lines{})) steps.push_back(more);
    const ir::Program program = program_of(plan_of(steps, workload_of(each)));
    const Action refused = Action::parse(each.value("action", action.text()));
    EXPECT_EQ(refusal_of([&] {
                refused.apply(program, target(each.value("target", std::string(limits.name))));
              }),
              fmt::format("{}: {}", refused.text(), each.at("says").get<std::string>()));
  }
}

TEST_P(Rewrite, SurvivesATrace) {
  Trace trace = trace_for(workload, limits);
  trace.plans = {plan_of(setup, workload)};
  trace.plans.front().steps.push_back({action});
  const PlanTrace replayed = Trace::parse(trace.json()).plans.at(0);
  EXPECT_EQ(replayed.steps.back().action, action);
  EXPECT_EQ(to_text(program_of(replayed)), to_text(rewritten));
}

Lines all_names() {
  Lines names;
  for (const Transformation& each : registry()) names.emplace_back(each.name);
  return names;
}

INSTANTIATE_TEST_SUITE_P(Each, Rewrite, ::testing::ValuesIn(all_names()),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace lora::testing
