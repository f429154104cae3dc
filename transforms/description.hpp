#pragma once

#include "transforms/problem.hpp"

namespace lora::transforms {

/// One line of JSON that tells the worker and the Python package what a file computes.
/// docs/formats.md has its fields.
std::string description_of(const Problem& problem, SizeRange sizes);

struct Described {
  const Problem* problem;
  SizeRange sizes;
};

/// What the text of a generated file says of itself. Any other file is taken to be the course's.
Described read_description(std::string_view file);

}  // namespace lora::transforms
