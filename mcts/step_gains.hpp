#pragma once

#include "evaluator/evaluator.hpp"

namespace lora::mcts {

/// `plan`, with each operation that it leaves open lowered in the plainest way: to the library, or
/// else to an untuned kernel.
transforms::PlanTrace lower_plainly(transforms::PlanTrace plan, const ir::Target& target);

/// Times the program after each step of each plan, profiles it before, and notes both in the trace.
/// A step that is not reached by the deadline gets none.
void measure_steps(transforms::Trace& trace, evaluator::Evaluator& evaluator, int jobs,
                   const evaluator::Deadline& deadline);

}  // namespace lora::mcts
