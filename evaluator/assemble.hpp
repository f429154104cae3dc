#pragma once

#include "codegen/module.hpp"
#include "transforms/trace.hpp"

namespace lora::evaluator {

/// Replays each plan of the trace from the reference expression. A refusal names the plan.
codegen::Module assemble(const transforms::Trace& trace);

}  // namespace lora::evaluator
