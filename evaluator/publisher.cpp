#include "evaluator/publisher.hpp"

#include <load_check_script.hpp>

#include "evaluator/assemble.hpp"
#include "evaluator/compiler.hpp"
#include "evaluator/worker_client.hpp"

namespace lora::evaluator {

using transforms::Trace;

namespace {

std::string file_of(const Trace& trace) { return codegen::emit_extension(assemble(trace)); }

bool await(Process& process, std::string_view word, const Deadline& deadline) {
  while (const std::optional<std::string> line = process.receive(deadline)) {
    if (*line == word) return true;
  }
  return false;
}

}  // namespace

Publisher::Publisher(fs::path output, fs::path run_folder, Command python, const Trace& empty)
    : output_(std::move(output)), run_folder_(std::move(run_folder)), python_(std::move(python)) {
  if (fs::is_regular_file(output_))
    write_atomically(run_folder_ / "previous.cu", read_file(output_));
  replace_output(empty);
}

std::optional<std::string> Publisher::publish(const Trace& trace, WorkerClient* gpu,
                                              const Deadline& deadline) {
  const ScratchFolder scratch;
  const fs::path source = scratch.path() / "optimized_lora.cu";
  const fs::path script = scratch.path() / kEmbedded.front().name;
  const fs::path log = run_folder_ / "load.log";
  write_atomically(source, file_of(trace));
  write_atomically(script, kEmbedded.front().text);
  fs::remove(log);

  Command command{"env", "TMPDIR=" + scratch.path().string()};
  command.insert(command.end(), python_.begin(), python_.end());
  command.insert(command.end(), {script, source, gpu != nullptr ? "gpu" : "no-gpu",
                                 gpu != nullptr ? std::to_string(trace.sizes.max)
                                                : std::string(trace.target->name)});
  Process python(command, log);
  if (await(python, "built", deadline)) {
    const auto turn = gpu != nullptr ? gpu->pause() : std::unique_lock<std::mutex>();
    python.send("go");
    if (await(python, "passed", deadline)) {
      replace_output(trace);
      return std::nullopt;
    }
  }
  const std::string how = "PyTorch's load " + python.finish(deadline).value_or("ended early");
  return deadline.passed() ? how : fmt::format("{}: {}", how, first_error(log));
}

bool Publisher::is_published(const Trace& trace) const { return file_of(trace) == published_; }

fs::path Publisher::record(const Trace& trace) const {
  fs::path path = run_folder_ / (is_published(trace) ? kTraceFile : "unpublished.json");
  write_atomically(path, trace.json());
  return path;
}

void Publisher::replace_output(const Trace& trace) {
  std::string text = file_of(trace);
  write_atomically(output_, text);
  published_ = std::move(text);
  record(trace);
}

}  // namespace lora::evaluator
