// Following the library's order, and repairing a guess, in the interpreter.
#include "ir/speculation.hpp"

#include <numeric>

#include "tests/support.hpp"

namespace lora::testing {
namespace {

using namespace ir;

std::vector<int> terms_of(const Order& order) {
  std::vector<int> terms;
  for (int position = 0; position < order.tiles * Order::kTile; ++position) {
    if (order.term(position) < order.length) terms.push_back(order.term(position));
  }
  return terms;
}

TEST(Order, PlacesEveryTermOnceAndInTurn) {
  for (const Order& order :
       {Order(83, 83), Order(128, 64), Order(3777, 948), Order(3777, 1892, 4, 29),
        Order(127, 64, 0, 31), Order(129, 129, 0, 1)}) {
    std::vector<int> expected(static_cast<size_t>(order.length));
    std::iota(expected.begin(), expected.end(), 0);
    EXPECT_EQ(terms_of(order), expected);
  }
}

TEST(Order, StartsEachChainOnATileAndFillsTheShortGroup) {
  const Order order(3777, 1892, 4, 29);
  const int second = order.chain_tiles * Order::kTile;
  EXPECT_EQ(order.term(3), 3);
  EXPECT_EQ(order.term(4), Order::kNoTerm);
  EXPECT_EQ(order.term(8), 4);
  EXPECT_EQ(order.term(second), 1892);
  EXPECT_EQ(order.term(second + 32), 1892 + 29);
}

TEST(Audit, SamplesEveryRowAndEveryColumn) {
  std::vector<int> in_column(kAuditPeriod);
  for (unsigned row = 0; row < kAuditPeriod; ++row) ++in_column.at(distance_to_audit(row, 0));
  EXPECT_THAT(in_column, ::testing::Each(1));
}

/// On inputs so large that a guess alone misses the tolerance, with a library that sums in chains.
class Speculation : public ::testing::TestWithParam<Lines> {
 protected:
  void SetUp() override {
    for (float& value : inputs.at("X").values) value *= 3e4F;
    Lines steps{"fuse_epilogue(op=Y, product=WX)", "speculate(op=Y, interval=32)"};
    steps.insert(steps.end(), GetParam().begin(), GetParam().end());
    program = after(steps);
  }

  /// The largest error, as a share of its tolerance.
  double worst_error() const {
    const Matrix expected = interpret(after({}), inputs, orders);
    const Matrix actual = interpret(program, inputs, orders);
    double worst = 0;
    for (size_t i = 0; i < expected.values.size(); ++i) {
      worst = std::max<double>(worst, std::abs(actual.values[i] - expected.values[i]) /
                                          (kTolerance * (1 + std::abs(expected.values[i]))));
    }
    return worst;
  }

  Inputs inputs = small_inputs();
  Orders orders{{"W", Order(83, 36)}};
  Program program;
};

TEST_P(Speculation, StaysWithinTheToleranceOnlyByItsRepairs) {
  EXPECT_LT(worst_error(), 0.8);
  program.output = "Y_guess";
  program.ops.pop_back();
  EXPECT_GT(worst_error(), 1);
}

TEST_P(Speculation, AllowsForTermsThatCancelBetweenTwoLooks) {
  Matrix& w = inputs.at("W");
  Matrix& x = inputs.at("X");
  for (int k = 0; k + 1 < x.rows; k += 2) {
    for (int col = 0; col < x.cols; ++col) x(k + 1, col) = x(k, col);
    for (int row = 0; row < w.rows; ++row) w(row, k + 1) = -0.999F * w(row, k);
  }
  EXPECT_LT(worst_error(), 0.8);
}

TEST_P(Speculation, FailsItsAuditIfTheGuessIsWorseThanEstimated) {
  program.tensor("X_tail").window = Window{"X_head"};
  EXPECT_THAT(refusal_of([&] { worst_error(); }), HasSubstr("deviations from the truth"));
}

INSTANTIATE_TEST_SUITE_P(
    AtBothLevels, Speculation,
    ::testing::Values(Lines{}, Lines{"tile_blocks(op=split_W, rows=16, cols=128)",
                                     "tile_blocks(op=split_X, rows=32, cols=64)",
                                     "tile_blocks(op=Y_guess, rows=64, cols=64)",
                                     "tile_warps(kernel=Y_guess, rows=32, cols=32)",
                                     "tile_reduction(kernel=Y_guess, loop=k, depth=16)",
                                     "stage_shared(kernel=Y_guess, loop=k)",
                                     "use_mma(kernel=Y_guess, loop=k, instruction=mma_f16)",
                                     "tile_blocks(op=Y, rows=64, cols=64)",
                                     "tile_reduction(kernel=Y, loop=k, depth=32)"}));

TEST(ShortProduct, IsRoundedOnlyWhereTheLibraryRoundsIt) {
  const Program kernel = after({"tile_blocks(op=ABtX, rows=32, cols=64)"}, "tf32");
  Order unrounded(16, 16);
  unrounded.rounds = false;
  const Orders orders{{"A", unrounded}};
  EXPECT_EQ(interpret(kernel, small_inputs(), orders),
            interpret(after({}, "tf32"), small_inputs(), orders));
  EXPECT_NE(interpret(kernel, small_inputs(), orders), interpret(kernel, small_inputs()));
}

TEST(ShortProduct, KeepsItsPrecisionInF16OnlyWithTails) {
  Order unrounded(16, 16);
  unrounded.rounds = false;
  const Orders orders{{"A", unrounded}};
  const auto error_of = [&](const std::string& narrowing) {
    return largest_difference(
        interpret(after({"fuse_reduction(op=Y)", narrowing}, "tf32"), small_inputs(), orders),
        interpret(after({}, "tf32"), small_inputs(), orders));
  };
  EXPECT_LT(error_of("narrow_with_tails(op=Y)"), 5e-5);
  EXPECT_GT(error_of("narrow_operands(op=Y)"), 5e-4);
}

TEST(LastWave, IsComputedInHalves) {
  // Four tiles on the interpreter's three multiprocessors.
  Inputs inputs = small_inputs();
  inputs.at("X") = transposed(inputs.at("W"));
  Matrix& x = inputs.at("X");
  Matrix wide(x.rows, 3 * x.cols);
  for (size_t i = 0; i < wide.values.size(); ++i) wide.values[i] = x.values[i % x.values.size()];
  x = wide;
  Lines steps{"narrow_operands(op=WX)",
              "tile_blocks(op=WX, rows=64, cols=128)",
              "tile_reduction(kernel=WX, loop=k, depth=32)",
              "stage_shared(kernel=WX, loop=k)",
              "specialize_warps(kernel=WX, loop=k, stages=3)",
              "order_blocks(kernel=WX, group=4)",
              "persist_blocks(kernel=WX)"};
  const Matrix expected = interpret(after(steps, "tf32"), inputs);
  steps.emplace_back("halve_last_wave(kernel=WX)");
  Program halved = after(steps, "tf32");
  EXPECT_EQ(interpret(halved, inputs), expected);
  std::get<Kernel>(halved.op("WX_last").node).body.clear();
  EXPECT_EQ(refusal_of([&] { interpret(halved, inputs); }), "WX is read where it was not written");
}

}  // namespace
}  // namespace lora::testing
