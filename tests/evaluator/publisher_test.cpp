#include "evaluator/publisher.hpp"

#include "evaluator/assemble.hpp"
#include "tests/support.hpp"

namespace lora::testing {
namespace {

using namespace evaluator;
using transforms::Trace;

class Publishing : public ::testing::Test {
 protected:
  Publisher start() const { return {output, folder.path(), Trace{&target()}}; }

  static std::optional<std::string> publish(Publisher& publisher, const char* mock_python,
                                            double seconds = 60) {
    return publisher.publish(sample_trace(), {"sh", "-c", mock_python}, nullptr,
                             Deadline::after(Seconds(seconds)));
  }

  /// Whether the trace in the run folder rebuilds the output.
  bool in_step() const {
    return emit_extension(assemble(Trace::parse(read_file(folder.path() / "trace.json")))) ==
           read_file(output);
  }

  ScratchFolder folder;
  fs::path output = folder.path() / "it's \"the\" $file.cu";
};

TEST_F(Publishing, StartsWithTheLibraryAndKeepsAnOlderFile) {
  write_atomically(output, "older");
  start();
  EXPECT_EQ(read_file(folder.path() / "previous.cu"), "older");
  EXPECT_THAT(read_file(output), HasSubstr("PYBIND11_MODULE"));
  EXPECT_TRUE(in_step());
}

TEST_F(Publishing, ReplacesTheFileOnceItHasPassed) {
  Publisher publisher = start();
  EXPECT_EQ(publish(publisher, "echo {}"), std::nullopt);
  EXPECT_THAT(read_file(output), HasSubstr("mma.sync"));
  EXPECT_TRUE(in_step());
}

TEST_F(Publishing, LeavesTheFileIfTheCheckFailsOrIsLate) {
  Publisher failing = start();
  const std::string library = read_file(output);
  EXPECT_THAT(publish(failing, "echo 'error: no such header' >&2; exit 1").value(),
              HasSubstr("no such header"));
  EXPECT_THAT(publish(failing, "sleep 100", 0.2).value(), HasSubstr("out of time"));
  EXPECT_EQ(failing.record(sample_trace()).filename(), "unpublished.json");
  EXPECT_EQ(read_file(output), library);
  EXPECT_TRUE(in_step());
}

TEST_F(Publishing, WritesThroughALink) {
  write_atomically(folder.path() / "real.cu", "older");
  fs::create_symlink("real.cu", output);
  start();
  EXPECT_TRUE(fs::is_symlink(output));
  EXPECT_TRUE(in_step());
}

}  // namespace
}  // namespace lora::testing
