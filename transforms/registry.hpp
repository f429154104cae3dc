#pragma once

#include <vector>

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Every transformation, in the order in which the search considers them. A trace may use them
/// in any order.
const std::vector<Transformation>& registry();

}  // namespace lora::transforms
