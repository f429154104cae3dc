// The options that say which operator a search is for.
#pragma once

#include "cli/arguments.hpp"
#include "transforms/description.hpp"

namespace lora::cli {

po::options_description operator_options();

/// Refuses options that contradict each other, an impossible shape and a bad expression.
transforms::Described operator_from(const po::variables_map& values);

}  // namespace lora::cli
