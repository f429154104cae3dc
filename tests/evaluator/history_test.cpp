#include <boost/algorithm/string/replace.hpp>

#include "evaluator/knowledge_base.hpp"
#include "evaluator/parallel.hpp"
#include "tests/support.hpp"

namespace lora::testing {
namespace {

using namespace evaluator;

std::string record(double speedup) {
  return fmt::format(
      R"json({{"event":"measure","workload":"fp32_unit","seconds":1,"speedup":{},"actions":["call_library(op=WX)"]}})json"
      "\n",
      speedup);
}

History::Header header(const std::string& card = "a card") { return {false, card, &target()}; }

TEST(History, OpensALogOfTheFirstRelease) {
  const History history = History::read(LORA_TESTS_DIR "/released/run_0.1/measurements.jsonl");
  EXPECT_EQ(history.header.target, nullptr);
  EXPECT_GT(history.candidates.size(), 50);
  EXPECT_TRUE(any_of(history.candidates,
                     [](const History::Candidate& each) { return each.result.rejection; }));
}

TEST(History, LosesOnlyARecordThatWasCutShort) {
  const std::string whole = header().line() + record(1) + record(2);
  for (size_t cut = header().line().size(); cut <= whole.size(); ++cut) {
    const History history = History::parse(whole.substr(0, cut));
    EXPECT_EQ(history.candidates.size(), (cut - header().line().size()) / record(1).size());
    EXPECT_EQ(whole.at(history.whole_bytes - 1), '\n');
  }
  EXPECT_EQ(History::parse("\xEF\xBB\xBF" + boost::replace_all_copy(whole, "\n", "\r\n"))
                .candidates.size(),
            2);
}

TEST(History, NamesADamagedLineOrANewerFormat) {
  EXPECT_THAT(refusal_of([] { History::parse(header().line() + "{]\n" + record(1)); }),
              HasSubstr("line 2: parse error"));
  EXPECT_THAT(
      refusal_of([] { History::parse(boost::replace_first_copy(header().line(), ":1,", ":3,")); }),
      HasSubstr("format version 3"));
}

class Knowledge : public ::testing::Test {
 protected:
  KnowledgeBase open(const History::Header& of_run) {
    return {folder.path() / "base", of_run, [&](const std::string& text) { said.push_back(text); }};
  }

  ScratchFolder folder;
  Lines said;
};

TEST_F(Knowledge, KeepsAllOfRunsThatWriteAtOnceWithThisCardFirst) {
  for_each_in_parallel(4, 4, [&](size_t run) {
    KnowledgeBase base = open(header(run == 2 ? "ours" : "theirs"));
    for (int count = 1; count <= 100; ++count) base.append(record(count));
    EXPECT_FALSE(base.recall().empty());
  });
  const std::vector<History> known = open(header("ours")).recall();
  ASSERT_EQ(known.size(), 4);
  EXPECT_EQ(known.front().header.card, "ours");
  for (const History& run : known) EXPECT_EQ(run.candidates.size(), 100);
  EXPECT_EQ(known.front().candidates.front().result.speedup, 100);
  EXPECT_THAT(said, ::testing::IsEmpty());
}

TEST_F(Knowledge, KeepsNoPrediction) {
  open({true, "a card", &target()}).append(record(1));
  EXPECT_FALSE(fs::exists(folder.path() / "base"));
}

TEST_F(Knowledge, PassesOverALogOfALaterReleaseAndLeavesIt) {
  open(header()).append(record(1));
  write_atomically(folder.path() / "base/later.jsonl",
                   R"({"format": "lora-mcts-measurements", "version": 9})"
                   "\n");
  EXPECT_EQ(open(header()).recall().size(), 1);
  EXPECT_THAT(said, ::testing::ElementsAre(HasSubstr("format version 9")));
  EXPECT_TRUE(fs::exists(folder.path() / "base/later.jsonl"));
}

TEST_F(Knowledge, SaysOnceThatItCannotBeWritten) {
  write_atomically(folder.path() / "base", "a file");
  KnowledgeBase base = open(header());
  base.append(record(1));
  base.append(record(2));
  EXPECT_THAT(said, ::testing::ElementsAre(HasSubstr("not added")));
}

}  // namespace
}  // namespace lora::testing
