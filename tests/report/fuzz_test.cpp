// Mutated files, through every parser and all that is then done with the result. Each must work or
// be refused. LORA_FUZZ_ROUNDS lengthens the run, which is best built with sanitizers.
#include <boost/algorithm/string.hpp>

#include "evaluator/assemble.hpp"
#include "evaluator/profiler.hpp"
#include "mcts/dice.hpp"
#include "mcts/landscape.hpp"
#include "report/pages.hpp"
#include "tests/support.hpp"

namespace lora::testing {
namespace {

using namespace evaluator;
using transforms::Trace;

/// Most changes keep the text well formed, so that they reach past the first check.
std::string mutated(std::string text, mcts::Dice& dice) {
  static const Lines numbers{"0",   "1",    "2",  "3",     "7",           "16",   "48",
                             "256", "1024", "-1", "1e308", "99999999999", "null", "[]"};
  const size_t at = dice.below(text.size());
  const auto token = [&](size_t from, auto is_part) {
    const auto first =
        std::find_if(text.begin() + static_cast<ptrdiff_t>(from), text.end(), is_part);
    return std::pair{first, std::find_if_not(first, text.end(), is_part)};
  };
  const auto step_at = [&](size_t from) {
    const size_t end = text.find(')', from);
    const size_t start = text.rfind('"', end) + 1;
    return end == std::string::npos ? std::pair<size_t, size_t>{0, 0}
                                    : std::pair{start, end + 1 - start};
  };
  switch (dice.below(6)) {
    case 0: text[at] = static_cast<char>(dice.below(256)); return text;
    case 1: return text.erase(at, dice.below(40)) + ' ';
    case 2: {
      const auto [start, length] = step_at(at);
      const auto [other, other_length] = step_at(dice.below(text.size()));
      return text.replace(start, length, text.substr(other, other_length));
    }
    case 3: {
      const auto is_name = boost::is_alpha() || boost::is_any_of("_");
      const auto [first, last] = token(std::min(text.find('=', at), text.size()), is_name);
      const auto [from, to] =
          token(std::min(text.find('=', dice.below(text.size())), text.size()), is_name);
      return text.replace(first, last, std::string(from, to));
    }
    default: {
      const auto [first, last] = token(at, boost::is_digit());
      return text.replace(first, last, numbers[dice.below(numbers.size())]);
    }
  }
}

void fuzz(const std::string& seed, const std::function<void(const std::string&)>& use) {
  const char* asked = std::getenv("LORA_FUZZ_ROUNDS");
  const int rounds = asked != nullptr ? std::stoi(asked) : 400;
  mcts::Dice dice(static_cast<uint64_t>(rounds));
  int accepted = 0;
  for (int round = 0; round < rounds; ++round) {
    std::string text = seed;
    for (size_t changes = 1 + dice.below(3); changes > 0; --changes) text = mutated(text, dice);
    EXPECT_NO_THROW(accepted += refusal_of([&] { use(text); }) == "(not refused)" ? 1 : 0) << text;
  }
  EXPECT_GT(accepted, 0);
  EXPECT_LT(accepted, rounds);
}

std::string first_lines(const fs::path& file, int count) {
  const std::string text = read_file(file);
  return {text.begin(), boost::find_nth(text, "\n", count - 1).end()};
}

TEST(Fuzz, Traces) {
  Trace trace = report::load_trace(LORA_TESTS_DIR "/released/run_0.2/trace.json");
  for (const transforms::PlanTrace& plan : std::exchange(trace.plans, {})) {
    trace.plans = {plan};
    fuzz(trace.json(), [](const std::string& text) {
      const report::Run run{Trace::parse(text), {}};
      emit_extension(assemble(run.trace));
      report::html_page(run);
      report::summary(run);
    });
  }
}

TEST(Fuzz, Logs) {
  fuzz(first_lines(LORA_TESTS_DIR "/released/run_0.2/measurements.jsonl", 4),
       [](const std::string& text) {
         const report::Run run{{&target()}, History::parse(text)};
         report::html_page(run);
         report::dot_graph(run);
       });
}

TEST(Fuzz, Landscapes) {
  const std::string space =
      R"json({"format":"lora-mcts-space","version":1,"target":"sm_86","workload":"fp32_unit",)json"
      R"json("sizes":{"min":512,"max":512},"choices":[["call_library(op=WX)"],["call_library(op=Bt)"],)json"
      R"json(["call_library(op=BtX)"],["call_library(op=ABtX)"],["tile_blocks(op=Y, rows=16, cols=64)"],)json"
      R"json(["tile_warps(kernel=Y, rows=4, cols=64)",null]]})json"
      "\n"
      R"({"picks":".","speedup":1.5})"
      "\n";
  fuzz(space, [](const std::string& text) { mcts::Landscape::parse(text).unprofiled(); });
}

TEST(Fuzz, ProfilerReports) {
  fuzz(read_file(LORA_TESTS_DIR "/evaluator/counters.csv"),
       [](const std::string& text) { parse_counters(text); });
}

}  // namespace
}  // namespace lora::testing
