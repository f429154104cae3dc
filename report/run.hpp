#pragma once

#include "evaluator/history.hpp"

namespace lora::report {

/// What a run folder holds.
struct Run {
  transforms::Trace trace;
  evaluator::History history;  ///< Empty if the run measured nothing.

  static Run read(const evaluator::fs::path& folder);
};

/// `path` itself, or the trace in it if it is a run folder.
evaluator::fs::path trace_file(const evaluator::fs::path& path);

/// Refuses with the file's name and the cause.
transforms::Trace load_trace(const evaluator::fs::path& file);

/// The card that the trace's figures come from, or its cost model.
std::string basis_of(const transforms::Trace& trace);

/// The operator, for a heading.
std::string title_of(const transforms::Trace& trace);

}  // namespace lora::report
