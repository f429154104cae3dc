#include "cli/arguments.hpp"

#include <charconv>
#include <iostream>

#include "ir/support.hpp"

namespace lora::cli {

bool parse(const Words& words, std::string_view usage, po::options_description options,
           std::string* operand) {
  options.add_options()("help,h", "show this help");
  const po::parsed_options parsed = po::command_line_parser(words).options(options).run();
  po::variables_map values;
  po::store(parsed, values);
  if (values.count("help") > 0) {
    std::cout << "Usage: lora-mcts " << usage << "\n\n" << options;
    return false;
  }
  po::notify(values);

  const Words operands = po::collect_unrecognized(parsed.options, po::include_positional);
  const size_t expected = operand != nullptr ? 1 : 0;
  if (operands.size() > expected)
    refuse("'{}' is not expected; usage: lora-mcts {}", operands.back(), usage);
  require(operands.size() == expected, "an argument is missing; usage: lora-mcts {}", usage);
  if (operand != nullptr) *operand = operands.front();
  return true;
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
