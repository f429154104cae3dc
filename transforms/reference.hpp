#pragma once

#include "ir/expression.hpp"
#include "ir/program.hpp"

namespace lora::transforms {

/// A size of only inner products, such as a rank, is a constant of the program up to this.
inline constexpr int kThinSize = 256;

/// The expression, operation by operation as PyTorch runs it, on tensors of `type`. `known` has
/// what is known of its sizes.
ir::Program reference_of(const ir::Expression& expression, ir::Type type, ir::Type precision,
                         const std::map<std::string, ir::Range>& known);

}  // namespace lora::transforms
