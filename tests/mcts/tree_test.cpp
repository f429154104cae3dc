#include "mcts/tree.hpp"

#include "ir/printer.hpp"
#include "tests/support.hpp"

namespace lora::testing {
namespace {

using namespace mcts;
using namespace transforms;

Space space_of(Scale scale, bool library = true) {
  return {&target(), {mode("fp32"), scale}, library};
}

TEST(Tree, FindsAPlantedOptimum) {
  // Rollouts by the priors alone would meet all six less than once in 10,000 times.
  const std::map<std::string, std::string> planted{
      {"tile_blocks", "take 64 128 "}, {"tile_reduction", "take 32 "},
      {"pad_shared", "take 32 "},      {"double_buffer", "take 3 "},
      {"unroll", "take 3 "},           {"order_blocks", "take 16 "}};
  const auto is_planted = [&](const Walk::Choice& choice) {
    const auto found = planted.find(choice.topic.substr(0, choice.topic.find('(')));
    return found != planted.end() && found->second == choice.label &&
           choice.topic.find("main product") != std::string::npos;
  };
  Space space = space_of(kUnitVariance);
  space.library_order = false;
  int solved = 0;
  for (uint64_t seed = 0; seed < 10; ++seed) {
    Tree tree(space, seed);
    ptrdiff_t hits = 0;
    for (int count = 0; count < 1000 && hits < std::ssize(planted); ++count) {
      const Walk walk = tree.propose().value();
      hits = std::count_if(walk.choices().begin(), walk.choices().end(), is_planted);
      tree.report(walk, std::pow(1.2, hits));
    }
    solved += hits >= std::ssize(planted) ? 1 : 0;
  }
  EXPECT_GE(solved, 9);
}

TEST(Tree, NeverProposesAProgramTwiceWhileRewardsArePending) {
  const Space space = space_of(kUnitVariance);
  Tree tree(space, 1);
  std::set<uint64_t> seen;
  for (int count = 0; count < 200; ++count) {
    const Walk walk = tree.propose().value();
    EXPECT_TRUE(seen.insert(canonical_hash(walk.program())).second);
    EXPECT_FALSE(walk.program().rounds_freely());
    EXPECT_EQ(to_text(program_of(walk.plan())), to_text(walk.program()));
  }
}

TEST(Tree, KeepsTheMainProductFromTheLibraryOnRequest) {
  const Space space = space_of(kFanInScaled, false);
  Tree tree(space, 1);
  for (int count = 0; count < 100; ++count) {
    const ir::Program program = tree.propose().value().program();
    for (const ir::Op& op : program.ops)
      EXPECT_FALSE(op.in_library && is_main_product(program, op));
  }
}

}  // namespace
}  // namespace lora::testing
