#include "report/pages.hpp"

#include "report/difference.hpp"
#include "report/explored_tree.hpp"
#include "tests/support.hpp"

namespace lora::testing {
namespace {

using namespace report;
using ::testing::ElementsAre;
using ::testing::Not;

report::Run three_candidates() {
  report::Run run{{&target()}, {}};
  const Lines rest{"call_library(op=Bt)", "call_library(op=BtX)", "call_library(op=ABtX)"};
  for (const auto& [last, speedup] : {std::pair{"call_library(op=Y)", 1.0},
                                      {"tile_blocks(op=Y, rows=16, cols=64)", 3.0},
                                      {"tile_blocks(op=Y, rows=32, cols=64)", 2.0}})
    run.history.candidates.push_back(
        {plan_of({"call_library(op=WX)", rest[0], rest[1], rest[2], last}), {speedup}});
  run.trace.plans = {run.history.candidates.front().plan};
  return run;
}

TEST(Difference, HasOnlyTheLinesThatChange) {
  EXPECT_THAT(difference("a\nb\nc\nd", "a\nx\nc\nd\ne"), ElementsAre("- b", "+ x", "+ e"));
}

TEST(ExploredTree, JoinsCommonStepsAndAlwaysHasThePublishedPath) {
  const report::Run run = three_candidates();
  const Branch tree = Branch::tree_of(run, run.trace.plans.front().workload, 1);
  EXPECT_EQ(tree.label(), "call_library(op=WX) and 3 more");
  ASSERT_EQ(tree.children.size(), 2);
  EXPECT_EQ(tree.children[0].best, 3);
  EXPECT_TRUE(tree.published && tree.children[1].published && !tree.children[0].published);
  EXPECT_THAT(dot_graph(run), HasSubstr(R"x([label="call_library(op=Y)", color=)x"));
}

TEST(Pages, KeepTheTextOfARunAsText) {
  const std::string hostile = "\x1b[2J<img src=x>[a](b)";
  report::Run run = three_candidates();
  run.trace.card = hostile;
  run.trace.plans.front().steps.front().evidence = hostile;
  run.trace.plans.front().steps.front().speedup = 2;
  run.history.candidates.back().result = {
      0, evaluator::Rejection{evaluator::Rejection::Kind::kCrash, hostile}};
  EXPECT_THAT(html_page(run), ::testing::AllOf(HasSubstr("&lt;img"), Not(HasSubstr("<img"))));
  EXPECT_THAT(summary(run), Not(::testing::AnyOf(HasSubstr("<img"), HasSubstr("[a]"))));
  EXPECT_THAT(run.trace.text(), Not(HasSubstr("\x1b")));
}

TEST(Pages, OpenTheRunsOfEveryRelease) {
  for (const auto& [folder, row] : {std::pair{"run_0.1", "| `fp32_unit` |"},
                                    {"run_0.2", "| `fp32_unit` |"},
                                    {"run_0.3", "| `bf16_2048_2048` |"}}) {
    const report::Run run =
        report::Run::read(evaluator::fs::path(LORA_TESTS_DIR) / "released" / folder);
    EXPECT_THAT(html_page(run), HasSubstr(R"(class="published")"));
    EXPECT_THAT(summary(run), HasSubstr(row));
  }
}

}  // namespace
}  // namespace lora::testing
