#pragma once

#include <boost/program_options.hpp>
#include <string>
#include <vector>

#include "evaluator/deadline.hpp"

namespace lora::cli {

namespace po = boost::program_options;

using Words = std::vector<std::string>;

/// Reads a command's words into the variables that `options` names, and its one operand, if it has
/// one, into `operand`. Returns false if it has printed help instead.
bool parse(const Words& words, std::string_view usage, po::options_description options,
           std::string* operand = nullptr);

/// Reads a time such as `90s`, `7m` or `1.5h`.
evaluator::Seconds parse_duration(const std::string& text);

}  // namespace lora::cli
