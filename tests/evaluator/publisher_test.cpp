#include "evaluator/publisher.hpp"

#include "evaluator/assemble.hpp"
#include "tests/support.hpp"

namespace lora::testing {
namespace {

using namespace evaluator;
using transforms::Trace;

class Publishing : public ::testing::Test {
 protected:
  Publisher publisher_with(const std::string& mock_python) const {
    return {output, folder.path(), {"sh", "-c", mock_python}, Trace{&target()}};
  }

  /// Whether the trace in the run folder rebuilds the output.
  bool in_step() const {
    return emit_extension(assemble(Trace::parse(read_file(folder.path() / "trace.json")))) ==
           read_file(output);
  }

  ScratchFolder folder;
  fs::path output = folder.path() / "it's \"the\" $file.cu";
  Deadline deadline = Deadline::after(Seconds(60));
};

TEST_F(Publishing, StartsWithTheLibraryAndKeepsAnOlderFile) {
  write_atomically(output, "older");
  publisher_with("");
  EXPECT_EQ(read_file(folder.path() / "previous.cu"), "older");
  EXPECT_THAT(read_file(output), HasSubstr("PYBIND11_MODULE"));
  EXPECT_TRUE(in_step());
}

TEST_F(Publishing, ReplacesTheFileOnceItHasPassed) {
  EXPECT_EQ(publisher_with("echo built; echo passed").publish(sample_trace(), nullptr, deadline),
            std::nullopt);
  EXPECT_THAT(read_file(output), HasSubstr("mma.sync"));
  EXPECT_TRUE(in_step());
}

TEST_F(Publishing, LeavesTheFileIfTheCheckFailsOrIsLate) {
  Publisher failing = publisher_with("echo built; echo 'error: wrong result' >&2; exit 1");
  const std::string library = read_file(output);
  EXPECT_THAT(failing.publish(sample_trace(), nullptr, deadline).value(),
              HasSubstr("wrong result"));
  EXPECT_THAT(publisher_with("sleep 100")
                  .publish(sample_trace(), nullptr, Deadline::after(Seconds(0.2)))
                  .value(),
              HasSubstr("out of time"));
  EXPECT_EQ(failing.record(sample_trace()).filename(), "unpublished.json");
  EXPECT_EQ(read_file(output), library);
  EXPECT_TRUE(in_step());
}

TEST_F(Publishing, WritesThroughALink) {
  write_atomically(folder.path() / "real.cu", "older");
  fs::create_symlink("real.cu", output);
  publisher_with("");
  EXPECT_TRUE(fs::is_symlink(output));
  EXPECT_TRUE(in_step());
}

}  // namespace
}  // namespace lora::testing
