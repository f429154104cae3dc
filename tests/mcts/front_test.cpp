#include "mcts/front.hpp"

#include "ir/printer.hpp"
#include "mcts/dice.hpp"
#include "tests/support.hpp"

namespace lora::testing {
namespace {

using namespace mcts;
using namespace transforms;

class OneFront : public ::testing::Test {
 protected:
  Space space{&target(), {mode("fp32"), kUnitVariance}};
  Sketchbook sketches{{target(), {}}};
};

TEST_F(OneFront, TheTreeAloneFindsAPlantedOptimum) {
  // Rollouts by the priors alone would meet all six less than once in 10,000 times.
  const std::map<std::string_view, std::string> planted{{"tile_blocks", "rows=64, cols=128)"},
                                                        {"tile_reduction", "loop=k, depth=32)"},
                                                        {"pad_shared", "=32)"},
                                                        {"double_buffer", "loop=k, stages=3)"},
                                                        {"unroll", "loop=k, factor=3)"},
                                                        {"order_blocks", "=16)"}};
  const auto is_planted = [&](const Walk::Choice& choice) {
    const std::optional<Action>& action = choice.taken().action;
    return action && choice.decision().major && planted.contains(action->transformation->name) &&
           action->text().ends_with(planted.at(action->transformation->name));
  };
  space.library_order = false;
  int solved = 0;
  for (uint64_t seed = 0; seed < 10; ++seed) {
    Front front(Walk(space), {.model = Method::Model::kNone}, seed, sketches);
    ptrdiff_t hits = 0;
    for (int count = 0; count < 1000 && hits < std::ssize(planted); ++count) {
      const Walk walk = front.propose().value();
      hits = std::count_if(walk.choices().begin(), walk.choices().end(), is_planted);
      front.report(walk, std::pow(1.2, hits));
    }
    solved += hits >= std::ssize(planted) ? 1 : 0;
  }
  EXPECT_GE(solved, 9);
}

TEST_F(OneFront, NoStrategyProposesAProgramTwiceWhileRewardsArePending) {
  for (size_t kind = 0; kind < Method::kNames.size(); ++kind) {
    Front front(Walk(space), {static_cast<Method::Kind>(kind)}, 1, sketches);
    std::set<uint64_t> seen;
    for (int count = 0; count < 60; ++count) {
      const Walk walk = front.propose().value();
      EXPECT_TRUE(seen.insert(canonical_hash(walk.program())).second);
      EXPECT_FALSE(walk.program().rounds_freely());
      EXPECT_EQ(to_text(program_of(walk.plan())), to_text(walk.program()));
      EXPECT_EQ(front.root().following(walk.plan()).value().hash(), walk.hash());
      if (count % 2 == 0) front.report(walk, sketches.of(walk).predicted);
    }
  }
}

TEST_F(OneFront, KeepsTheMainProductFromTheLibraryOnRequest) {
  Front front(Walk({&target(), {mode("fp32"), kFanInScaled}, false}), {Method::Kind::kRandom}, 1,
              sketches);
  for (int count = 0; count < 100; ++count) {
    const ir::Program program = front.propose().value().program();
    for (const ir::Op& op : program.ops)
      EXPECT_FALSE(op.in_library && is_main_product(program, op));
  }
}

TEST(Records, CountOnlyPlansThatServeAllTheCallsOfARung) {
  using enum Rung::Kind;
  Records records;
  records.note({kRoundsFreely, false}, 4);
  records.note({kSpeculates, false}, 2);
  records.note({kSpeculates, true}, 1.5);
  EXPECT_EQ(records.covering(Rung{kSpeculates, false}.top()), 4);
  EXPECT_EQ(records.covering({kSpeculates, false}), 2);
  EXPECT_EQ(records.covering({kRoundsFreely, true}), 1.5);
  EXPECT_EQ(records.covering({kOwnLongSums, false}), 0);
}

TEST(Reward, HasTheFourMilestones) {
  const Reward milestones{Reward::Kind::kMilestone, 1.2};
  EXPECT_THAT((std::vector{milestones.of(0, 1), milestones.of(1.04, 1), milestones.of(1.25, 1),
                           milestones.of(1.27, 1)}),
              ::testing::ElementsAre(-1, 1, 2, 3));
}

TEST(Reward, CountsUtilizationOnlyOnRequest) {
  EXPECT_EQ(Reward{}.of(2, 0.1), 2);
  EXPECT_LT(Reward{Reward::Kind::kProfile}.of(2, 0.1), Reward{Reward::Kind::kProfile}.of(2, 0.9));
}

TEST(Rewriting, RemembersWhatApplyingEachStepWouldGive) {
  Dice dice(1);
  const auto at_random = [&](const Decision& decision, const Options& options) {
    return dice.pick(options, [&](size_t each) { return decision.options[each].prior; });
  };
  for (const Workload& workload :
       {all_workloads().front(),
        layer(kLayouts.back().expression, "bfloat16", {{"out", 512}, {"in", 1024}, {"rank", 8}})}) {
    for (int count = 0; count < 200; ++count) {
      const std::optional<Walk> walk = Walk({&target("sm_90a"), workload}).finished(at_random);
      if (!walk) continue;
      const ir::Program replayed = program_of(walk->plan());
      EXPECT_EQ(walk->hash(), ir::canonical_hash(replayed));
      EXPECT_EQ(walk->hash(), ir::canonical_hash(walk->program()));
    }
  }
}

}  // namespace
}  // namespace lora::testing
