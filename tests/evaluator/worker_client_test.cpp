#include "evaluator/worker_client.hpp"

#include "tests/support.hpp"

namespace lora::testing {
namespace {

using namespace evaluator;

/// A worker whose behaviour is chosen by the name of the library that it is given.
constexpr const char* kMockWorker = R"(
  echo 'a library prints something'
  echo '{"name": "mock", "capability": 86, "shared_bytes": 101376, "tf32": false}'
  while read -r request; do
    case $request in
      *segfault*) kill -SEGV $$ ;;
      *hang*) sleep 100 ;;
      *illegal*) echo '{"timings": [], "fault": "", "error": "illegal address", "trials": [], "inputs": {"size": 0, "output_rms": 0}}' ;;
      *wrong*) echo '{"timings": [], "fault": "it changes its inputs", "error": "", "trials": [], "inputs": {"size": 0, "output_rms": 0}}' ;;
      *) echo '{"timings": [{"objection": "", "milliseconds": [[2], [1]]}], "fault": "", "error": "", "trials": [], "inputs": {"size": 0, "output_rms": 0}}' ;;
    esac
  done)";

class MockWorker : public ::testing::Test {
 protected:
  std::string ask(const std::string& library) {
    try {
      return fmt::format("{} timing",
                         worker.ask({{{library}}}, Seconds(1), deadline).timings.size());
    } catch (const Rejection& rejection) {
      return fmt::format("{}: {}", rejection.kind_name(), rejection.reason);
    }
  }

  ScratchFolder folder;
  Deadline deadline = Deadline::after(Seconds(60));
  WorkerClient worker{{"sh", "-c", kMockWorker}, folder.path() / "log", deadline};
};

TEST_F(MockWorker, GoesOnAfterEveryKindOfFailure) {
  EXPECT_EQ(worker.card().name, "mock");
  for (const auto& [library, reason] : std::map<std::string, std::string>{
           {"segfault", "crashes: the worker was ended by the signal: Segmentation fault"},
           {"hang", "times out: the worker ran out of time"},
           {"illegal", "crashes: illegal address"},
           {"wrong", "is wrong: it changes its inputs"}}) {
    EXPECT_EQ(ask(library), reason);
    EXPECT_EQ(ask("good"), "1 timing");
  }
}

TEST_F(MockWorker, SaysWhyItDoesNotStart) {
  const auto says = [&](const Command& command) {
    return refusal_of(
        [&] { const WorkerClient client(command, folder.path() / "other", deadline); });
  };
  EXPECT_THAT(says({folder.path() / "missing"}), HasSubstr("No such file"));
  EXPECT_EQ(says({"sh", "-c", "echo no driver >&2; exit 3"}),
            "the worker exited with status 3: no driver");
}

}  // namespace
}  // namespace lora::testing
