#pragma once

#include <optional>
#include <string>

#include "transforms/workload.hpp"

namespace lora::evaluator {

/// Why the program's self-check or guard is expected to refuse this workload, if it is.
std::optional<std::string> predict_objection(const ir::Program& program,
                                             const transforms::Workload& workload, int size);

}  // namespace lora::evaluator
