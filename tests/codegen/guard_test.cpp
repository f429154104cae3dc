// The guard's reasoning, on made-up findings. The kernels that make real ones are tested in gpu/.
#include "codegen/runtime/guard.hpp"

#include "tests/support.hpp"

namespace lora::runtime {
namespace {

using ::testing::HasSubstr;

class GuardOnOneProduct : public ::testing::Test {
 protected:
  static constexpr int kSize = 4096;

  static Finding gaussian(float rms) {
    const float count = 1.0F * kSize * kSize;
    return {count * rms * rms, 3 * count * std::pow(rms, 4.0F), 5.5F * rms, 1.05F * rms,
            0.09F * rms};
  }

  std::string objection() const {
    Guard guard(formula, inputs);
    std::vector<Finding> findings;
    size_t next = 0;
    for (const Task& task : guard.tasks()) {
      findings.push_back(seen.at(next++));
      findings.resize(findings.size() + static_cast<size_t>(task.blocks()) - 1);
    }
    guard.learn(findings.data());
    const char* cause = guard.objection(plan, limits);
    return cause != nullptr ? cause : "";
  }

  float storage = 0;
  Formula formula{{{0, false}, {1, false}}};
  std::vector<Matrix> inputs{2, Matrix{&storage, Type::kF32, kSize, kSize, kSize, 1}};
  Plan plan{"plan", false, true, {Formula{Chain{Factor{0, false}}}}, nullptr};
  std::vector<double> limits{2.5};
  std::array<Finding, 3> seen{gaussian(1 / 64.0F), gaussian(1),
                              Finding{.samples = 2048, .ends = 2048, .partials = 1056}};
  Finding& w = seen[0];
  Finding& x = seen[1];
  Finding& sums = seen[2];
};

TEST_F(GuardOnOneProduct, AdmitsScaledOrZeroInputs) {
  EXPECT_EQ(objection(), "");
  w = sums = {};
  EXPECT_EQ(objection(), "");
}

TEST_F(GuardOnOneProduct, RefusesOneLargeLine) {
  x.magnitude = 3;
  EXPECT_THAT(objection(), HasSubstr("too large"));
}

TEST_F(GuardOnOneProduct, RefusesCorrelatedOperands) {
  sums.ends *= 9;
  EXPECT_THAT(objection(), HasSubstr("too large"));
}

TEST_F(GuardOnOneProduct, RefusesCancellation) {
  sums.partials *= 1.5;
  EXPECT_THAT(objection(), HasSubstr("cancel"));
}

TEST_F(GuardOnOneProduct, RefusesTermsOfOneSign) {
  w.drift = w.magnitude / 2;
  x.drift = x.magnitude / 2;
  EXPECT_THAT(objection(), HasSubstr("share a sign"));
}

TEST_F(GuardOnOneProduct, RefusesWhatF16CannotHold) {
  w = gaussian(1e-3F);
  EXPECT_THAT(objection(), HasSubstr("range of f16"));
  plan.in_f16_range.clear();
  EXPECT_EQ(objection(), "");
}

TEST_F(GuardOnOneProduct, RefusesOddValues) {
  x.fourths = x.squares;
  EXPECT_THAT(objection(), HasSubstr("one magnitude"));
  x.fourths = NAN;
  EXPECT_THAT(objection(), HasSubstr("not finite"));
  x = gaussian(1e-12F);
  EXPECT_THAT(objection(), HasSubstr("too small"));
}

TEST_F(GuardOnOneProduct, RefusesUnitVarianceAtAGlance) {
  const Guard guard(formula, inputs);
  EXPECT_EQ(guard.early_objection(plan, limits, std::array{1 / 64.0F, 1.0F}.data()), nullptr);
  EXPECT_NE(guard.early_objection(plan, limits, std::array{1.0F, 1.0F}.data()), nullptr);
  EXPECT_NE(guard.early_objection(plan, limits, std::array{NAN, 1.0F}.data()), nullptr);
}

}  // namespace
}  // namespace lora::runtime
