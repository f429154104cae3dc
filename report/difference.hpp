#pragma once

#include <string>
#include <vector>

namespace lora::report {

/// The fewest lines to remove from `before` and to add, in order. Each begins with - or +.
std::vector<std::string> difference(const std::string& before, const std::string& after);

}  // namespace lora::report
