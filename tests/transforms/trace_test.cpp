#include <boost/algorithm/string/replace.hpp>

#include "tests/support.hpp"

namespace lora::testing {
namespace {

using namespace transforms;

std::string refusal_with(const std::string& old_text, const std::string& new_text) {
  return refusal_of(
      [&] { Trace::parse(boost::replace_first_copy(sample_trace().json(), old_text, new_text)); });
}

TEST(Action, TakesParametersInAnyOrderAndSpacing) {
  EXPECT_EQ(Action::parse(" unroll ( factor = 4,loop=k , kernel=Y ) ").text(),
            "unroll(kernel=Y, loop=k, factor=4)");
}

TEST(Action, NamesWhatIsWrongWithItsText) {
  const auto says = [](const char* text) { return refusal_of([&] { Action::parse(text); }); };
  EXPECT_THAT(says(""), HasSubstr("an action reads name(parameter=value"));
  EXPECT_EQ(says("melt(op=Y)"), "there is no transformation named melt");
  EXPECT_EQ(says("swizzle(op=Y)"), "swizzle takes kernel, not 'op=Y'");
  EXPECT_EQ(says("swizzle(kernel=Y, kernel=Y)"), "kernel is given twice");
  EXPECT_EQ(says("pad_shared(kernel=Y)"), "pad_shared needs a value for bytes");
  EXPECT_THAT(says("pad_shared(kernel=Y, bytes=0)"), HasSubstr("an integer from 1 to 1024"));
  EXPECT_THAT(says("swizzle(kernel=Y;\n#error)"), HasSubstr("kernel must be a name"));
}

TEST(Trace, KeepsItsFigures) {
  Trace trace = sample_trace();
  trace.card = "a \"card\"";
  trace.plans[0].speedup = {3.5, 3.25, 3.75};
  trace.plans[0].steps[0].speedup = 0.5;
  trace.plans[0].steps[1].speedup = 1.5;
  const Trace again = Trace::parse(trace.json());
  EXPECT_EQ(again.json(), trace.json());
  EXPECT_THAT(again.text(), HasSubstr("fp32_scaled: 3.50x measured"));
  EXPECT_THAT(again.text(), HasSubstr("1.50x    +200%  reassociate(op=Y, into=factored)"));
}

TEST(Trace, ReadsAsEditorsSaveIt) {
  const std::string clean = sample_trace().json();
  EXPECT_EQ(Trace::parse("\xEF\xBB\xBF" + boost::replace_all_copy(clean, "\n", "\r\n")).json(),
            clean);
}

TEST(Trace, NamesThePlaceOfAFault) {
  EXPECT_THAT(refusal_with("\"version\": 1", "\"version\": 3"), HasSubstr("format version 3"));
  EXPECT_THAT(refusal_with("lora-mcts-trace", "other"), HasSubstr("not a trace"));
  EXPECT_EQ(refusal_with("sm_86", "sm_10"), "there is no target named sm_10");
  EXPECT_THAT(refusal_with("3584", "1e30"), HasSubstr("sizes are integers from"));
  EXPECT_EQ(refusal_with("split_precision", "melt"),
            "plan 1: step 3: there is no transformation named melt");
  EXPECT_EQ(refusal_with("\"mode\": \"tf32\"", "\"mode\": 32"),
            "plan 4: mode: type must be string, but is number");
}

TEST(Trace, RefusesHugeAndDeepInput) {
  EXPECT_THAT(refusal_of([] { Trace::parse(std::string(Trace::kMaxBytes + 1, ' ')); }),
              HasSubstr("at most"));
  EXPECT_THAT(refusal_of([] { Trace::parse(std::string(100000, '[')); }), HasSubstr("nested"));
}

}  // namespace
}  // namespace lora::testing
