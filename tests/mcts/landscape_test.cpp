#include "mcts/comparison.hpp"
#include "tests/support.hpp"

namespace lora::testing {
namespace {

using namespace evaluator;
using namespace mcts;
using namespace transforms;

/// The library does all but the addition, whose kernel has two tiles and may be vectorized.
constexpr const char* kSpace = R"json({
  "format": "lora-mcts-space", "version": 1, "target": "sm_86", "workload": "fp32_unit",
  "sizes": {"min": 4096, "max": 4096},
  "choices": [
    ["tile_blocks(op=Y, rows=32, cols=64)", "tile_blocks(op=Y, rows=64, cols=128)"],
    ["call_library(op=WX)"], ["call_library(op=Bt)"], ["call_library(op=BtX)"], ["call_library(op=ABtX)"],
    ["tile_threads(kernel=Y, lanes=8, run=4)"],
    ["vectorize(kernel=Y, bytes=16)", null],
    ["overlap(op=WX, launch=first)", "overlap(op=WX, launch=last)", null]
  ]
})json";

/// Each schedule is faster than the one before.
Landscape measured() {
  Landscape landscape = Landscape::of_space(kSpace);
  std::string text = landscape.header_line() + landscape.card_line("a card", 1);
  double speedup = 1;
  for (const Walk& schedule : landscape.schedules())
    text += landscape.measurement_line(schedule, {speedup *= 1.1});
  text += landscape.profile_line(landscape.schedules().front(),
                                 {{.op = "Y", .microseconds = 50, .memory = 0.9, .active = 1}});
  return Landscape::parse(text + R"({"picks":"00)");
}

TEST(Landscape, HasEveryCombinationOfItsMenu) {
  const Landscape landscape = measured();
  ASSERT_EQ(landscape.schedules().size(), 2 * 2 * 3);
  EXPECT_EQ(landscape.speedup(landscape.schedules().front()), 1.1);
  // The second schedule has the first one's kernel, and three other kernels are left.
  EXPECT_EQ(landscape.profile(landscape.schedules().at(1)).at(0).bottleneck(), Bottleneck::kMemory);
  EXPECT_EQ(landscape.unprofiled().size(), 3);
}

TEST(Landscape, NamesARecordThatIsNotOfItsSpace) {
  const std::string header = Landscape::of_space(kSpace).header_line();
  EXPECT_EQ(refusal_of([&] {
              Landscape::parse(header + R"({"picks": "77", "speedup": 1})"
                                        "\n");
            }),
            "line 2: the space has no schedule with the picks 77");
  EXPECT_THAT(refusal_of([&] { Comparison(Landscape::parse(header), 1, 1).best(); }),
              HasSubstr("not measured"));
}

TEST(Comparison, EveryStrategyFindsTheBestWithoutARepeat) {
  const Landscape landscape = measured();
  Comparison comparison(landscape, 10, 2);
  EXPECT_EQ(comparison.close_enough(), 1);
  for (size_t kind = 0; kind < Method::kNames.size(); ++kind)
    EXPECT_THAT(comparison.measurements({{static_cast<Method::Kind>(kind)}}),
                ::testing::Each(::testing::Le(12)))
        << Method::kNames.at(kind);
}

TEST(GuidedSearch, TriesWhatIsSuggested) {
  const Landscape landscape = measured();
  Sketchbook sketches({target(), landscape.sizes()});
  const Walk& leader = landscape.schedules().front();
  const auto times_first = [&](std::string_view changed,
                               const std::function<void(Front&)>& advise) {
    int count = 0;
    for (uint64_t seed = 0; seed < 20; ++seed) {
      Front front(landscape.root(), {}, seed, sketches);
      front.report(leader, 1.1);
      advise(front);
      count += contains(front.propose().value().plan().texts(), changed) ? 0 : 1;
    }
    return count;
  };
  const std::string_view step = "vectorize(kernel=Y, bytes=16)";
  const uint64_t without = leader.choices().at(1).decision().options.back().key;
  EXPECT_EQ(times_first(step, [&](Front& front) { front.suggest(leader, {without}, 1000); }), 20);
  EXPECT_LT(times_first(step, [](Front& /*front*/) {}), 20);
}

TEST(GuidedSearch, TurnsToWhatRelievesTheBottleneckUntilThatFails) {
  const Landscape landscape = measured();
  Sketchbook sketches({target(), landscape.sizes()});
  GuidedSearch search(landscape.root(), 1, sketches, true);
  const Walk& leader = landscape.schedules().front();
  const auto emphasis = [&](size_t depth) {
    return search.tree().emphasis(leader.choices().at(depth).decision().topic);
  };
  search.report(leader, {2, 2});
  search.heed(leader, landscape.profile(leader));
  const double raised = emphasis(0) + emphasis(1);
  EXPECT_GT(emphasis(1), 1);
  EXPECT_EQ(emphasis(2), 1);
  while (const std::optional<Walk> walk = search.propose()) search.report(*walk, {1, 1});
  EXPECT_LT(emphasis(0) + emphasis(1), raised);
}

TEST(LearnedModel, RanksARecordedLandscapeBetterThanTheAnalyticalOne) {
  const Landscape landscape =
      Landscape::parse(read_file(LORA_TESTS_DIR "/../benchmarks/speculation.jsonl"));
  Comparison comparison(landscape, 1, 1);
  std::vector<std::pair<Sketch, double>> samples;
  for (const Walk& each : landscape.schedules())
    samples.emplace_back(comparison.sketch_of(each), landscape.speedup(each).value());
  const auto [analytical, learned] = test_model(samples, 50);
  EXPECT_GT(learned, analytical + 0.05);
}

TEST(Landscape, TheSecondBenchmarkIsWhole) {
  const Landscape landscape =
      Landscape::parse(read_file(LORA_TESTS_DIR "/../benchmarks/split_product.jsonl"));
  EXPECT_GT(Comparison(landscape, 1, 1).best(), 1);
  EXPECT_THAT(landscape.unprofiled(), ::testing::IsEmpty());
}

}  // namespace
}  // namespace lora::testing
