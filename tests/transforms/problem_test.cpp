#include "ir/printer.hpp"
#include "tests/support.hpp"
#include "transforms/description.hpp"

namespace lora::testing {
namespace {

using namespace transforms;
using ir::Expression;

std::string operations_of(std::string_view expression) {
  Problem::Sizes sizes;
  for (const std::string& size : Expression::parse(expression).sizes()) sizes[size] = 8;
  std::string text;
  for (const ir::Op& op :
       Problem::of(expression, "float32", sizes)->reference(ir::Type::kF32, {}).ops)
    text += to_text(op);
  return text;
}

TEST(Expression, OrdersMatricesThenScalarsThenRows) {
  Lines names;
  for (const Expression::Input& input : Expression::parse(kLayouts.back().expression).inputs)
    names.push_back(fmt::format("{} {} {}", input.name, input.symbol, input.fan_in.value_or(-1)));
  EXPECT_EQ(names, (Lines{"x X -1", "W W 1", "A A 1", "B B 1", "s S -1", "bias C -1"}));
}

TEST(Expression, HasPythonsPrecedence) {
  EXPECT_EQ(operations_of("-2 * a[m,k] @ b[k,n] - c[m,n]"),
            "A_scaled = A * -2\nA_scaledB = A_scaled @ B in f32\nC_scaled = C * -1\nY = A_scaledB "
            "+ C_scaled\n");
}

TEST(Expression, CopiesOnlyATransposeThatNeedsIt) {
  EXPECT_EQ(operations_of("(a[m,k].T.t() @ b[k,n].contiguous()).T.T"), "Y = A @ B in f32\n");
  EXPECT_EQ(operations_of("(a[m,k] @ b[k,n]).T"), "AB = A @ B in f32\nY = transpose(AB)\n");
}

TEST(Expression, KeepsTheUsersNamesOutOfPrograms) {
  EXPECT_EQ(operations_of("int[for,if] @ NULL[if,warp]"), "Y = A @ B in f32\n");
}

TEST(Expression, ReadsAnySpacing) {
  EXPECT_EQ(Expression::parse(" \ta [m , k]\r\n@  b[k,n] ").text, "a [m , k] @ b[k,n]");
}

TEST(Expression, RefusesWithThePlaceAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "at column 1: expected a name, a number or ("},
      {"a[m,k]", "it has no product"},
      {"x @ W", "at column 6: @ takes matrices such as W[out,in], not the scalar x"},
      {"a[m,k] @ b[n,k]", "at column 16: [m, k] @ [n, k] has two sizes to sum over"},
      {"a[m,k] @ b[k,n] + c[m]", "at column 23: [m, n] and [m] cannot be added"},
      {"a[m,k] @ a[k,m]", "at column 16: a had another shape where it was first used"},
      {"a[m,k] @ b[k,n] * c[m,n]",
       "at column 25: * takes a scalar and a matrix, not [m, n] and [m, n]"},
      {"s * t * a[m,k] @ b[k,n]", "at column 7: pass the product of s and t as one scalar"},
      {"a[m,k,l]", "at column 9: a has more than two sizes"},
      {"a[m,16]", "at column 5: expected the name of a size"},
      {"(a[m,k] @ b[k,n]", "at column 17: expected )"},
      {"a[m,k] @ b[k,n] / 2", "at column 17: expected @, *, + or -"},
      {"a[m,k]ᵀ @ b[m,n]", "at column 7: expected @, *, + or -"},
      {"a[m,k].sum() @ b[k,n]", "at column 8: expected T or contiguous()"},
      {"1e99 * a[m,k] @ b[k,n]", "at column 15: the number is out of range"},
      {std::string(501, '('), "it has more than 500 characters"}};
  for (const auto& [text, cause] : cases)
    EXPECT_EQ(refusal_of([&, &text = text] { Expression::parse(text); }), cause);
}

TEST(Problem, RefusesImpossibleSizes) {
  const auto refusal = [](const Problem::Sizes& sizes, int tokens = 1) {
    return refusal_of(
        [&] { Problem::of(kLayouts.back().expression, "bfloat16", sizes)->range(1, tokens); });
  };
  EXPECT_EQ(refusal({{"out", 8}, {"in", 8}}), "the size rank has no value");
  EXPECT_EQ(refusal({{"out", 0}}), "the size out is an integer from 1 to 1000000, not 0");
  EXPECT_EQ(refusal({{"r", 8}}),
            "the expression has no size named 'r'; it has tokens, in, out, rank");
  EXPECT_THAT(refusal({{"out", 1e6}, {"in", 8}, {"rank", 1}}, 100000),
              HasSubstr("[tokens, out] would have 100000000000 elements"));
}

TEST(Problem, HasAWorkloadForEachRangeOfTokens) {
  const auto names = [](size_t layout, std::string_view dtype, SizeRange tokens) {
    Lines all;
    for (const Workload& each : all_workloads(Problem::of(kLayouts.at(layout).expression, dtype,
                                                          {{"out", 512}, {"in", 300}, {"rank", 8}}),
                                              tokens))
      all.push_back(each.name());
    return all;
  };
  EXPECT_EQ(names(1, "bfloat16", {16, 300}),
            (Lines{"bf16_16_16", "bf16_17_64", "bf16_65_256", "bf16_257_300"}));
  EXPECT_EQ(names(1, "float32", {512, 512}), (Lines{"fp32_unit_512_512", "tf32_unit_512_512"}));
  EXPECT_THAT(names(0, "float32", {100, 300}),
              ::testing::IsSupersetOf({"fp32_unit_100_256", "fp32_scaled_257_300"}));
  EXPECT_THAT(names(0, "float32", {100, 300}),
              ::testing::Not(::testing::Contains("fp32_scaled_100_256")));
}

TEST(Problem, SurvivesItsDescription) {
  const Problem* problem = Problem::of("a[tokens,k] @ b[k,n]", "float16", {{"k", 3}, {"n", 5}});
  const Described read =
      read_description("// " + description_of(*problem, {2, 9}) + "\r\n#include");
  EXPECT_EQ(read.problem, problem);
  EXPECT_EQ(read.sizes, (SizeRange{2, 9}));
  EXPECT_TRUE(read_description("any other file").problem->is_course());
}

}  // namespace
}  // namespace lora::testing
