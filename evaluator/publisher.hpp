#pragma once

#include <optional>
#include <string>

#include "evaluator/process.hpp"
#include "transforms/trace.hpp"

namespace lora::evaluator {

class WorkerPool;

/// Owns the output file, and the trace in the run folder that rebuilds it.
class Publisher {
 public:
  static constexpr const char* kTraceFile = "trace.json";

  /// At once publishes `start`, which has no plans or has been published before. Another file that
  /// was in its place is kept in the run folder.
  Publisher(fs::path output, fs::path run_folder, const transforms::Trace& start);

  /// Replaces the output if the trace's file builds under PyTorch's `load` and, where there is a
  /// `gpu` to share, gives right results. Otherwise returns the cause.
  std::optional<std::string> publish(const transforms::Trace& trace, const Command& python,
                                     WorkerPool* gpu, const Deadline& deadline);

  /// Whether the trace's file is the one in place.
  bool is_published(const transforms::Trace& trace) const;

  /// Stores new figures for the file in place, or else keeps the trace beside it.
  /// Returns where it went.
  fs::path record(const transforms::Trace& trace) const;

  /// Publishes with no check. Only for a trace that has no plans, or has passed before.
  void replace_output(const transforms::Trace& trace);

 private:
  fs::path output_, run_folder_;
  std::string published_;
};

}  // namespace lora::evaluator
