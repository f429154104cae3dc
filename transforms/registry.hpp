#pragma once

#include <vector>

#include "transforms/transformation.hpp"

namespace lora::transforms {

/// Every transformation, in the order in which the search considers them. A trace may use them
/// in any order.
const std::vector<Transformation>& registry();

/// Adds a transformation from outside, to be considered just before the one named `before`. Call it
/// before any action is made, since actions point into the registry.
void add_transformation(Transformation added, std::string_view before);

}  // namespace lora::transforms
