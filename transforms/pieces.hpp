#pragma once

#include <string>
#include <vector>

#include "ir/program.hpp"

namespace lora::transforms {

/// Which piece of each operand a product takes.
struct Pairing {
  ir::Split::Part lhs, rhs;
};

/// The products of heads and tails that matter. Tensor cores lose a little of the running sum at
/// each step, so the small ones come first.
std::vector<Pairing> three_products();

struct Cut {
  ir::Type type;
  std::vector<Pairing> pairings{{ir::Split::Part::kHead, ir::Split::Part::kHead}};
  bool rhs_by_columns = false;
  bool in_library_order = false;
  bool short_tails = false;  ///< Whether a short product follows the library, by way of tails.
};

/// Replaces each product of the matmul `op` by one product of pieces for each pairing, and adds the
/// splits that make the pieces.
void multiply_pieces(ir::Program& program, const std::string& op, const Cut& cut);

bool has_short_product(const ir::Program& program, const std::string& op);

/// The split that writes `piece`, or null if it is lowered.
ir::Split* split_of(ir::Program& program, const std::string& piece);

/// Has the splits of the matmul `op` scale their sources, and the matmul undo that.
void scale_pieces(ir::Program& program, const std::string& op, Fit fit);

/// Has the split that makes the f16 `piece` also write its source whole, or one of the i8 parts.
std::string piece_beside(ir::Program& program, const std::string& piece, ir::Split::Part part,
                         bool by_columns);

/// The matmul `op`. Refuses unless it is one product of two inputs in `precision`.
ir::Matmul& product_of_inputs(ir::Program& program, const std::string& op, ir::Type precision);

/// The names of the matmuls that would not be refused so.
std::vector<std::string> products_of_inputs(const ir::Program& program, ir::Type precision);

/// The matmuls, last first, that are not lowered and round f32 operands to `precision`.
std::vector<std::string> matmuls_of_f32(const ir::Program& program, ir::Type precision);

}  // namespace lora::transforms
