#include "mcts/search.hpp"

#include <thread>

#include "evaluator/measurement_log.hpp"
#include "mcts/step_gains.hpp"
#include "tests/support.hpp"

namespace lora::testing {
namespace {

using namespace evaluator;
using namespace mcts;
using namespace transforms;
using ::testing::Return;

class MockEvaluator : public Evaluator {
 public:
  MOCK_METHOD(Measurement, measure, (const PlanTrace&, Checks, const Deadline&), (override));
  MOCK_METHOD(std::vector<Profile>, profile, (const std::vector<PlanTrace>&, const Deadline&),
              (override));
  MOCK_METHOD(Confirmation, confirm, (const Trace&, const Trace&, const Workload&, const Deadline&),
              (override));
};

class Searching : public ::testing::Test {
 protected:
  void search(Evaluator& evaluator, int jobs, int candidates) {
    Search running({{{{empty.target, {mode("fp32"), kFanInScaled}}}},
                    empty.target,
                    {},
                    1,
                    jobs,
                    8,
                    candidates},
                   evaluator, ladder, deadline);
    while (running.running()) std::this_thread::sleep_for(Seconds(0.01));
    running.stop();
  }

  void offer(size_t sample, double speedup) {
    const PlanTrace plan = sample_trace().plans.at(sample);
    ladder.offer(plan, program_of(plan), speedup);
  }

  static Confirmation gain(double low) { return {{2, 2, 2}, {low + 0.02, low, low + 0.04}}; }

  Trace empty{&target("sm_90")};
  Ladder ladder{empty};
  ::testing::NiceMock<MockEvaluator> mock;
  Deadline deadline = Deadline::after(Seconds(600));
};

TEST_F(Searching, ReachesTensorCoresOnTheCostModel) {
  CostModel model(*empty.target, {});
  search(model, 1, 100);
  ASSERT_TRUE(ladder.promote(model, deadline));
  Trace trace = ladder.trace();
  EXPECT_GT(trace.plans.at(0).speedup.value().value, 2.5);
  measure_steps(trace, model, 2, deadline);
  EXPECT_DOUBLE_EQ(trace.plans[0].steps.back().speedup.value(), trace.plans[0].speedup->value);
}

TEST_F(Searching, SpeculatesOnUnitVarianceAndKeepsAPlanForEachRung) {
  Trace hopper{&target("sm_90a")};
  Ladder rungs(hopper);
  CostModel model(*hopper.target, {});
  Search running(
      {{{{hopper.target, {mode("fp32"), kUnitVariance}}}}, hopper.target, {}, 1, 1, 16, 30}, model,
      rungs, deadline);
  while (running.running()) std::this_thread::sleep_for(Seconds(0.01));
  running.stop();
  rungs.promote(model, deadline);
  std::vector<Rung> found;
  for (const PlanTrace& plan : rungs.trace().plans) found.push_back(Rung::of(program_of(plan)));
  using enum Rung::Kind;
  EXPECT_EQ(found, (std::vector<Rung>{
                       {kSpeculates, false}, {kSpeculates, true}, {kLibraryLongSums, true}}));
}

TEST_F(Searching, PutsTheProfileOfAKernelBesideTheStepThatChangesIt) {
  EXPECT_CALL(mock, measure)
      .WillRepeatedly([](const PlanTrace& plan, Checks /*checks*/, const Deadline& /*deadline*/) {
        const Lines steps = plan.texts();
        return Measurement{contains(steps, "swizzle(kernel=Y)")                ? 2
                           : contains(steps, "stage_shared(kernel=Y, loop=k)") ? 1
                                                                               : 0.001};
      });
  EXPECT_CALL(mock, profile)
      .WillRepeatedly([](const std::vector<PlanTrace>& plans, const Deadline& /*deadline*/) {
        return std::vector(plans.size(), Profile{{.op = "Y", .shared = 0.9, .conflicts = 0.8}});
      });
  Trace trace = sample_trace();
  trace.plans.resize(1);
  measure_steps(trace, mock, 2, deadline);
  EXPECT_THAT(trace.text(), ::testing::ContainsRegex(
                                "100%  swizzle.kernel=Y.\n *before: Y [^\n]* bank conflicts"));
  EXPECT_THAT(trace.text(),
              ::testing::Not(::testing::ContainsRegex("stage_shared.kernel=Y, loop=k.\n *before")));
}

TEST_F(Searching, RecordsFailuresAndGoesOn) {
  EXPECT_CALL(mock, measure)
      .Times(20)
      .WillRepeatedly(Return(Measurement{0, Rejection{Rejection::Kind::kCrash, "bad \xff byte"}}));
  const ScratchFolder folder;
  MeasurementLog log(mock, folder.path() / "log", {{.target = empty.target}});
  search(log, 4, 20);
  EXPECT_FALSE(ladder.promote(log, deadline));
  EXPECT_EQ(log.totals().rejections.at("crashes"), 20);
  EXPECT_THAT(read_file(folder.path() / "log"), HasSubstr(R"("kind":"crashes","reason":"bad )"));
}

TEST_F(Searching, OpensWithTheBestOfAnotherCardButNeverTakesItsFigure) {
  const CostModel model(*empty.target, {});
  const Space space{empty.target, {mode("fp32"), kFanInScaled}};
  Sketchbook sketches(model);
  const PlanTrace known =
      Front(Walk(space), {Method::Kind::kRandom}, 1, sketches).propose().value().plan();
  EXPECT_CALL(mock, measure)
      .WillOnce([&](const PlanTrace& plan, Checks /*checks*/, const Deadline& /*deadline*/) {
        EXPECT_EQ(plan.texts(), known.texts());
        return Measurement{1.5};
      });
  Search running({.subjects = {{space}},
                  .card = empty.target,
                  .rehearsals = 1,
                  .max_candidates = 1,
                  .knowledge = {{{false, "another card", &target()}, {{known, {9}}}}}},
                 mock, ladder, deadline);
  while (running.running()) std::this_thread::sleep_for(Seconds(0.01));
  running.stop();
  EXPECT_EQ(running.standings().at(0).best, 1.5);
}

TEST_F(Searching, MeasuresEveryWorkloadOnceBeforeAnyTwice) {
  const Space heavy{empty.target, {mode("fp32"), kFanInScaled}};
  const Space light{empty.target, {mode("tf32"), kUnitVariance}};
  CostModel model(*empty.target, {});
  Search running({.subjects = {{heavy, {}, 8}, {light, {}, 1}},
                  .card = empty.target,
                  .rehearsals = 1,
                  .max_candidates = 2},
                 model, ladder, deadline);
  while (running.running()) std::this_thread::sleep_for(Seconds(0.01));
  running.stop();
  EXPECT_EQ(running.standings().at(1).measured, 1);
}

TEST_F(Searching, PassesOnAnErrorOfItsThreads) {
  EXPECT_CALL(mock, measure).WillRepeatedly(::testing::Throw(Refusal("the disk is full")));
  EXPECT_EQ(refusal_of([&] { search(mock, 3, 20); }), "the disk is full");
}

TEST_F(Searching, PromotesOnlyWhatIsRightAndFasterWithConfidence) {
  EXPECT_CALL(mock, confirm)
      .WillOnce(Return(Confirmation{.rejection = Rejection{Rejection::Kind::kWrong, ""}}))
      .WillOnce(Return(gain(0.99)))
      .WillOnce(Return(gain(1.01)));
  for (const double lucky : {3.0, 2.9, 2.8, 2.7}) offer(0, lucky);
  EXPECT_FALSE(ladder.promote(mock, deadline));
  EXPECT_TRUE(ladder.promote(mock, deadline));
  EXPECT_FALSE(ladder.promote(mock, deadline));
  EXPECT_EQ(ladder.trace().plans.at(0).speedup.value().value, 2);
}

TEST_F(Searching, PutsAGuardedPlanBeforeItsFallbackUnlessItIsSlower) {
  EXPECT_CALL(mock, confirm).WillRepeatedly(Return(gain(1.01)));
  offer(2, 1.1);
  offer(0, 1.2);
  ladder.promote(mock, deadline);
  ASSERT_EQ(ladder.trace().plans.size(), 2);
  EXPECT_EQ(ladder.trace().plans[0].workload.scale, kFanInScaled);
  offer(2, 1.3);
  ladder.promote(mock, deadline);
  EXPECT_EQ(ladder.trace().plans.size(), 1);
}

}  // namespace
}  // namespace lora::testing
