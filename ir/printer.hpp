#pragma once

#include <cstdint>
#include <string>

#include "ir/program.hpp"

namespace lora::ir {

/// The whole program. Declarations are sorted, so the order of commuting rewrites does not show.
std::string to_text(const Program& program);

std::string to_text(const Op& op);
std::string to_text(const Formula& formula);

/// The statement's own line, without its body.
std::string to_text(const Statement& statement);

/// The same for equal programs, on every machine and in every run.
uint64_t canonical_hash(const Program& program);

/// FNV-1a.
uint64_t stable_hash(std::string_view text);

}  // namespace lora::ir
