#include "codegen/runtime/streak.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace lora::runtime {
namespace {

struct Bets {
  int won = 0, lost = 0;
};

/// Of 1,000 calls, of which the last of every `period` breaks the streak.
Bets bets_with(int period) {
  Streak streak;
  Bets bets;
  for (int call = 1; call <= 1000; ++call) {
    const bool happens = call % period != 0;
    if (streak.is_long()) ++(happens ? bets.won : bets.lost);
    if (streak.is_long() && !happens) streak.lose_bet();
    streak.note(happens);
  }
  return bets;
}

TEST(Streak, BetsOnAllButTheFirstFewOfLikeCalls) { EXPECT_EQ(bets_with(2000).won, 996); }

TEST(Streak, NeverBetsOnCallsThatAlternate) { EXPECT_EQ(bets_with(2).lost, 0); }

TEST(Streak, LosesFewBetsWhateverThePeriod) {
  EXPECT_EQ(bets_with(5).lost, 1);
  for (int period = 1; period <= 1000; ++period)
    EXPECT_LE(bets_with(period).lost, std::log2(1000)) << period;
}

}  // namespace
}  // namespace lora::runtime
