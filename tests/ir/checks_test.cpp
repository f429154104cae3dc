// The verifier and the interpreter, on programs that are broken by hand.
#include "ir/verifier.hpp"
#include "ir/walk.hpp"
#include "tests/support.hpp"

namespace lora::testing {
namespace {

using namespace ir;

class BrokenProgram : public ::testing::Test {
 protected:
  std::string verifier_says() const {
    return refusal_of([&] { verify(program, target()); });
  }
  std::string interpreter_says() const {
    return refusal_of([&] { interpret(program, small_inputs()); });
  }

  template <class Node>
  Node& first() {
    return *find_all<Node>(body).front();
  }

  Program program =
      after({"tile_blocks(op=WX, rows=32, cols=64)", "tile_reduction(kernel=WX, loop=k, depth=16)",
             "stage_shared(kernel=WX, loop=k)", "double_buffer(kernel=WX, loop=k, stages=3)"});
  Body& body = std::get<Kernel>(program.op("WX").node).body;
};

TEST_F(BrokenProgram, ReadsBeforeWriting) {
  std::swap(program.ops[1], program.ops[2]);
  EXPECT_EQ(verifier_says(), "BtX reads Bt before it is written");
}

TEST_F(BrokenProgram, MultipliesUnfitShapes) {
  std::get<Matmul>(program.op("ABtX").node).terms.front().lhs = "B";
  EXPECT_EQ(verifier_says(), "B @ BtX does not have the shape of ABtX");
}

TEST_F(BrokenProgram, UsesAnUnknownVariable) {
  first<Store>().to.rows.start = Expr::variable("k");
  EXPECT_EQ(verifier_says(), "k is not in scope");
}

TEST_F(BrokenProgram, ReadsOutOfBounds) {
  first<Copy>().from.rows.clipped = false;
  EXPECT_THAT(interpreter_says(), HasSubstr("out of the bounds of W"));
}

TEST_F(BrokenProgram, LeavesOutputsUnwritten) {
  first<Loop>().extent = 1;
  EXPECT_EQ(interpreter_says(), "WX is read where it was not written");
}

TEST_F(BrokenProgram, WaitsForTooFewCopies) {
  ++first<Wait>().pending;
  EXPECT_THAT(interpreter_says(), HasSubstr("_shared is read before its copy is waited for"));
}

TEST_F(BrokenProgram, LacksABarrier) {
  replace(body, first<Barrier>(), {});
  EXPECT_THAT(interpreter_says(), HasSubstr("_shared is read with no barrier after its copy"));
}

TEST(Interpreter, ComputesTheOperator) {
  const Inputs& in = small_inputs();
  Matrix expected(in.at("W").rows, in.at("X").cols);
  for (int i = 0; i < expected.rows; ++i) {
    for (int j = 0; j < expected.cols; ++j) {
      double sum = 0;
      for (int k = 0; k < in.at("X").rows; ++k) {
        double weight = in.at("W")(i, k);
        for (int r = 0; r < in.at("A").cols; ++r)
          weight += 1.0 * in.at("A")(i, r) * in.at("B")(k, r);
        sum += weight * in.at("X")(k, j);
      }
      expected(i, j) = static_cast<float>(sum);
    }
  }
  EXPECT_LT(largest_difference(interpret(after({}), in), expected), 5e-6);
  EXPECT_GT(largest_difference(interpret(after({}, "tf32"), in), expected), 1e-4);
}

}  // namespace
}  // namespace lora::testing
