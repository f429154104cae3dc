#pragma once

#include <vector>

#include "ir/program.hpp"

namespace lora::evaluator {

/// When a call ends, given how long each operation keeps the GPU busy and how long the guard takes
/// to read the inputs that no kernel surveys. The GPU often waits for the host.
double finish_time(const ir::Program& program, const std::vector<double>& seconds,
                   double survey_seconds);

}  // namespace lora::evaluator
