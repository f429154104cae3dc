#include "tests/support.hpp"

namespace lora::testing {
namespace {

using namespace ir;

TEST(Expr, SimplifiesAsItIsBuilt) {
  const Expr n = Expr::variable("n");
  EXPECT_EQ((n * 1 + 0).text(), "n");
  EXPECT_EQ((n * 64 / 16).text(), "n * 4");
  EXPECT_EQ((n * 64 + n * 64 + n * 64).text(), "n * 192");
  EXPECT_EQ(round_up(n * 128, 64).text(), "n * 128");
}

TEST(Expr, PrintsAsCppWouldReadIt) {
  const Expr n = Expr::variable("n");
  EXPECT_EQ(((n + 1) % 3 * 2).text(), "(n + 1) % 3 * 2");
  EXPECT_EQ((n - (n / 2 - 1)).text(), "n - (n / 2 - 1)");
}

TEST(Expr, EvaluatesAndSubstitutes) {
  const Expr n = Expr::variable("n");
  EXPECT_EQ(round_up(n, 64).evaluate({{"n", 65}}), 128);
  EXPECT_EQ(ceil_div(n, 4).substitute("n", 9), 3);
  EXPECT_EQ(refusal_of([&] { n.evaluate({}); }), "n has no value");
}

TEST(Rounding, GoesToNearestEvenWithinTheRange) {
  EXPECT_EQ(round_to(Type::kTf32, 1 + 0x1p-11F), 1);
  EXPECT_EQ(round_to(Type::kTf32, 1 + 0x3p-11F), 1 + 0x1p-9F);
  EXPECT_EQ(round_to(Type::kBf16, 1 + 0x3p-9F), 1 + 0x1p-7F);
  EXPECT_EQ(round_to(Type::kF16, 65519), 65504);
  EXPECT_EQ(round_to(Type::kF16, -65520), -INFINITY);
  EXPECT_EQ(round_to(Type::kF16, 0x1.4p-24F), 0x1p-24F);
}

}  // namespace
}  // namespace lora::testing
