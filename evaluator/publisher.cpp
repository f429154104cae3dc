#include "evaluator/publisher.hpp"

#include "evaluator/assemble.hpp"
#include "evaluator/loaded_file.hpp"
#include "evaluator/worker_pool.hpp"

namespace lora::evaluator {

using transforms::Trace;

namespace {

std::string file_of(const Trace& trace) { return codegen::emit_extension(assemble(trace)); }

}  // namespace

Publisher::Publisher(fs::path output, fs::path run_folder, const Trace& start)
    : output_(std::move(output)), run_folder_(std::move(run_folder)) {
  if (fs::is_regular_file(output_) && read_file(output_) != file_of(start)) {
    const auto place = [&](const std::string& stem) { return run_folder_ / (stem + ".cu"); };
    write_atomically(
        place(fresh_name("previous",
                         [&](const std::string& stem) { return fs::exists(place(stem)); })),
        read_file(output_));
  }
  replace_output(start);
}

std::optional<std::string> Publisher::publish(const Trace& trace, const Command& python,
                                              WorkerPool* gpu, const Deadline& deadline) {
  try {
    LoadedFile file(python, file_of(trace), {trace.problem, trace.sizes}, run_folder_ / "load.log",
                    deadline);
    if (gpu != nullptr) {
      const auto turn = gpu->pause_first();
      for (const transforms::Workload& workload : trace.workloads()) {
        require(file.attempt({"file"}, workload, trace.typical_size(workload), 0).passed.at(0),
                "it fails the gate on {}", workload.name());
      }
    }
  } catch (const Refusal& failure) {
    return failure.what();
  }
  replace_output(trace);
  return std::nullopt;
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
