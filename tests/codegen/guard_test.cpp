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
    return {
        count * rms * rms, 3 * count * std::pow(rms, 4.0F), 5.5F * rms, 1.05F * rms, 0.95F * rms,
        0.09F * rms,       kSize * 14.5F * rms * rms};
  }

  /// The glance sees the rms that the survey does.
  Evidence evidence() const {
    Evidence seen(formula, inputs);
    for (size_t index = 0; index < seen.tasks(); ++index) {
      const Task task = seen.task(index);
      std::vector<Finding> findings(static_cast<size_t>(task.blocks()));
      const Finding& values = task.lines.data == inputs[0].data ? w : x;
      findings[0] = task.kind == Task::Kind::kLines ? values : sums;
      if (task.kind == Task::Kind::kGlance)
        findings[0] = {values.squares / kSize / kSize * Task::kGlanceDraws,
                       values.fourths / kSize / kSize * Task::kGlanceDraws};
      seen.learn(index, findings.data());
    }
    return seen;
  }

  static std::string text(const char* cause) { return cause != nullptr ? cause : ""; }
  std::string objection() const { return text(Guard(evidence(), plan).objection(limits)); }
  std::string early_objection() const {
    return text(Guard(evidence(), plan).early_objection(limits));
  }

  std::array<float, 2> storage{};
  Formula formula{{{0, false}, {1, false}}};
  std::vector<Matrix> inputs{{storage.data(), Type::kF32, kSize, kSize, kSize, 1},
                             {&storage[1], Type::kF32, kSize, kSize, kSize, 1}};
  Plan plan{"plan", false, nullptr, true, false, {Formula{Chain{Factor{0, false}}}}};
  std::vector<double> limits{2.5};
  Finding w = gaussian(1 / 64.0F);
  Finding x = gaussian(1);
  Finding sums{.samples = 1024, .ends = 1024, .partials = 528, .terms = 1024, .rounding = 950};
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
  EXPECT_THAT(objection(), HasSubstr("range"));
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
  EXPECT_EQ(early_objection(), "");
  w = gaussian(1);
  EXPECT_THAT(early_objection(), HasSubstr("too large"));
  w.squares = NAN;
  EXPECT_THAT(early_objection(), HasSubstr("not finite"));
}

TEST_F(GuardOnOneProduct, VetoesOnlyWhatTheGlanceRefuses) {
  int vetoed = 0;
  for (int step = 0; step < 400; ++step) {
    const float rms = (2.4F + 0.001F * step) / 64;
    w = gaussian(rms);
    const std::array squares{rms * rms * Task::kGlanceDraws, 1.0F * Task::kGlanceDraws};
    if (!Veto{squares.data(), &squares[1], evidence().squares_beyond(limits[0])}.holds()) continue;
    ++vetoed;
    EXPECT_THAT(early_objection(), HasSubstr("too large"));
  }
  EXPECT_GT(vetoed, 250);
}

TEST_F(GuardOnOneProduct, AdmitsAnyRangeOnceScaled) {
  plan.in_f16_range.clear();
  plan.scaled = {{0, Fit::kHalves}, {1, Fit::kHalves}};
  w = gaussian(1e-6F);
  x = gaussian(1e4F);
  EXPECT_EQ(objection(), "");
  x.peak *= 1000;
  EXPECT_THAT(objection(), HasSubstr("range"));
}

TEST_F(GuardOnOneProduct, RefusesAValueThatSaturatesItsSlices) {
  plan.in_f16_range.clear();
  plan.scaled = {{0, Fit::kSlices}, {1, Fit::kSlices}};
  x.peak = 7;
  EXPECT_EQ(objection(), "");
  plan.scaled = {{0, Fit::kCrossTerms}, {1, Fit::kCrossTerms}};
  EXPECT_THAT(objection(), HasSubstr("range"));
  plan.scaled = {{0, Fit::kEachLine}, {1, Fit::kEachLine}};
  EXPECT_EQ(objection(), "");
  x.peaks *= 5;
  EXPECT_THAT(objection(), HasSubstr("range"));
}

TEST_F(GuardOnOneProduct, RefusesIntegersThatAreCoarseBesideTheirSums) {
  plan.in_f16_range.clear();
  plan.scaled = {{0, Fit::kCrossTerms}, {1, Fit::kCrossTerms}};
  EXPECT_EQ(early_objection() + objection(), "");
  sums.terms /= 2;
  EXPECT_THAT(objection(), HasSubstr("range"));
}

TEST_F(GuardOnOneProduct, RefusesConstantsAndHeavyTailsAtAGlance) {
  x.fourths *= 3;
  EXPECT_EQ(early_objection(), "");
  plan.scaled = {{0, Fit::kSlices}, {1, Fit::kSlices}};
  EXPECT_THAT(early_objection(), HasSubstr("range"));
  x.fourths = x.squares;
  EXPECT_THAT(early_objection(), HasSubstr("one magnitude"));
}

class GuardOnSpeculation : public GuardOnOneProduct {
 protected:
  void SetUp() override {
    plan = {"plan", false, nullptr, true, true, {}, {{0, Fit::kHalves}, {1, Fit::kHalves}}};
    limits.clear();
    w = gaussian(1);
    sums.terms *= kSize;
  }
};

TEST_F(GuardOnSpeculation, AdmitsUnitVarianceAndSumsThatRiseAndFall) {
  EXPECT_EQ(early_objection() + objection(), "");
  sums.partials *= 1.3;
  EXPECT_EQ(objection(), "");
}

TEST_F(GuardOnSpeculation, RefusesErrorsThatItsEstimateWouldMiss) {
  sums.rounding *= 1.5;
  EXPECT_THAT(objection(), HasSubstr("do not average out"));
  sums.rounding = sums.partials = 1;
  EXPECT_THAT(objection(), HasSubstr("neighbouring terms cancel"));
}

TEST_F(GuardOnSpeculation, RefusesHugeValuesAtAGlance) {
  w = gaussian(1e6F);
  EXPECT_EQ(early_objection(), "");
  w = gaussian(1e8F);
  EXPECT_THAT(early_objection(), HasSubstr("huge"));
}

TEST_F(GuardOnSpeculation, RefusesWhatWouldNotPay) {
  sums.partials *= 4;
  EXPECT_THAT(objection(), HasSubstr("too many"));
}

TEST_F(GuardOnSpeculation, RefusesFaintLinesBesideHugeOnes) {
  w = gaussian(1e4F);
  sums.terms *= 1e8F;
  EXPECT_EQ(objection(), "");
  w.faintest = 1;
  EXPECT_THAT(objection(), HasSubstr("differ too much in scale"));
}

TEST_F(GuardOnSpeculation, HoldsTheAuditToTheEstimate) {
  const Tally sound{1000, 1000, 900ULL * Tally::kUnit, 4 * Tally::kUnit};
  EXPECT_EQ(text(SpeculationGuard::objection(sound)), "");
  Tally wide = sound;
  wide.squares *= 2;
  EXPECT_THAT(text(SpeculationGuard::objection(wide)), HasSubstr("beyond their estimate"));
  Tally stray = sound;
  stray.worst *= 2;
  EXPECT_THAT(text(SpeculationGuard::objection(stray)), HasSubstr("beyond their estimate"));
  Tally abandoned = sound;
  abandoned.abandoned = 1;
  EXPECT_THAT(text(SpeculationGuard::objection(abandoned)), HasSubstr("too many"));
}

}  // namespace
}  // namespace lora::runtime
