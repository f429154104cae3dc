#include "cli/arguments.hpp"

#include <sched.h>

#include <boost/algorithm/string/trim.hpp>
#include <charconv>
#include <iostream>

namespace lora::cli {

namespace {

bool parse_some(const Words& words, std::string_view usage, po::options_description options,
                Words& operands, size_t least, size_t most) {
  options.add_options()("help,h", "show this help");
  const po::parsed_options parsed = po::command_line_parser(words).options(options).run();
  po::variables_map values;
  po::store(parsed, values);
  if (values.count("help") > 0) {
    std::cout << "Usage: lora-mcts " << usage << "\n\n" << options;
    return false;
  }
  po::notify(values);

  operands = po::collect_unrecognized(parsed.options, po::include_positional);
  if (operands.size() > most)
    refuse("'{}' is not expected; usage: lora-mcts {}", operands.back(), usage);
  require(operands.size() >= least, "an argument is missing; usage: lora-mcts {}", usage);
  return true;
}

}  // namespace

bool parse(const Words& words, std::string_view usage, const po::options_description& options,
           std::string* operand) {
  const size_t expected = operand != nullptr ? 1 : 0;
  Words operands;
  if (!parse_some(words, usage, options, operands, expected, expected)) return false;
  if (operand != nullptr) *operand = operands.front();
  return true;
}

bool parse(const Words& words, std::string_view usage, const po::options_description& options,
           Words& operands) {
  return parse_some(words, usage, options, operands, 1, words.size());
}

const std::string& api_key() {
  static const std::string key = [] {
    const char* value = std::getenv("OPENAI_API_KEY");
    std::string copy = value != nullptr ? value : "";
    unsetenv("OPENAI_API_KEY");
    return copy;
  }();
  return key;
}

int spare_cores() {
  cpu_set_t usable;
  sched_getaffinity(0, sizeof usable, &usable);
  return CPU_COUNT(&usable) - 2;
}

double parse_number(const std::string& text, std::string_view option, std::string_view example) {
  const std::string digits = boost::trim_copy(text);
  const char* end = digits.data() + digits.size();
  double value = 0;
  const auto [rest, error] = std::from_chars(digits.data(), end, value);
  require(error == std::errc() && rest == end, "{} like {}, not '{}'", option, example, text);
  return value;
}

transforms::SizeRange parse_sizes(const std::string& text, const transforms::Problem& problem) {
  const auto number = [&](const std::string& digits) {
    return problem.is_square() ? parse_number(digits, "sizes read", "3584..4608 or 4096")
                               : parse_number(digits, "tokens read", "1..8192 or 512");
  };
  const size_t dots = text.find("..");
  return problem.range(number(text.substr(0, dots)),
                       number(dots == std::string::npos ? text : text.substr(dots + 2)));
}

evaluator::Seconds parse_duration(const std::string& text) {
  constexpr double kMaxSeconds = 7 * 24 * 3600;
  const std::map<std::string, double, std::less<>> units{{"s", 1}, {"m", 60}, {"h", 3600}};
  double count = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  const auto unit = units.find(text == "0" ? "s" : rest);
  require(error == std::errc() && unit != units.end() && count >= 0 &&
              count * unit->second <= kMaxSeconds,
          "a time is a number with a unit, such as 90s, 7m or 1.5h, and at most a week; not '{}'",
          text);
  return evaluator::Seconds(count * unit->second);
}

}  // namespace lora::cli
