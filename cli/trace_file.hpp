#pragma once

#include "evaluator/files.hpp"
#include "transforms/trace.hpp"

namespace lora::cli {

/// `path` itself, or the trace in it if it is a run folder.
evaluator::fs::path trace_file(const evaluator::fs::path& path);

/// Refuses with the file's name and the cause.
transforms::Trace load_trace(const evaluator::fs::path& file);

}  // namespace lora::cli
