#pragma once

#include <fmt/ranges.h>

#include <boost/program_options.hpp>
#include <string>
#include <vector>

#include "evaluator/deadline.hpp"
#include "ir/support.hpp"
#include "transforms/workload.hpp"

namespace lora::cli {

namespace po = boost::program_options;

using Words = std::vector<std::string>;

/// Reads a command's words into the variables that `options` names, and its one operand, if it has
/// one, into `operand`. Returns false if it has printed help instead.
bool parse(const Words& words, std::string_view usage, const po::options_description& options,
           std::string* operand = nullptr);

/// The same for a command that takes one operand or more.
bool parse(const Words& words, std::string_view usage, const po::options_description& options,
           Words& operands);

/// OPENAI_API_KEY. The first call takes it out of the environment, so that no child inherits it.
const std::string& api_key();

/// Cores less two, which are for the worker and `load`.
int spare_cores();

/// The value of an enum whose names are `names`. Refuses any other, as a value of `option`.
template <class Enum, class Names>
Enum choice_of(std::string_view option, const std::string& given, const Names& names) {
  require(contains(names, given), "{} is one of {}; not '{}'", option, fmt::join(names, ", "),
          given);
  return static_cast<Enum>(std::find(names.begin(), names.end(), given) - names.begin());
}

/// Reads a range such as `3584..4608`, or one size.
transforms::SizeRange parse_sizes(const std::string& text, const transforms::Problem& problem);

/// Refuses what is no number, and says that `option` reads like `example`.
double parse_number(const std::string& text, std::string_view option, std::string_view example);

/// Reads a time such as `90s`, `7m` or `1.5h`.
evaluator::Seconds parse_duration(const std::string& text);

}  // namespace lora::cli
