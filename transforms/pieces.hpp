#pragma once

#include <string>
#include <vector>

#include "ir/program.hpp"

namespace lora::transforms {

/// Which piece of each operand a product takes.
struct Pairing {
  ir::Split::Part lhs, rhs;
};

/// Replaces each product of the matmul `op` by one product of pieces in `type` for each pairing,
/// adds the splits that make the pieces, and guards the program.
void multiply_pieces(ir::Program& program, const std::string& op, ir::Type type,
                     const std::vector<Pairing>& pairings);

/// The matmuls, last first, that are not lowered and round f32 operands to `precision`.
std::vector<std::string> matmuls_of_f32(const ir::Program& program, ir::Type precision);

}  // namespace lora::transforms
