#pragma once

#include <string>

#include "ir/program.hpp"

namespace lora::ir {

/// The whole program. Declarations are sorted, so the order of commuting rewrites does not show.
std::string to_text(const Program& program);

std::string to_text(const Op& op, bool with_stream = true);
std::string to_text(const Formula& formula);

/// The statement's own line, without its body.
std::string to_text(const Statement& statement);

}  // namespace lora::ir
