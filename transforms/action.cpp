#include "transforms/action.hpp"

#include <fmt/ranges.h>

#include <boost/algorithm/string.hpp>
#include <charconv>

#include "ir/fingerprint.hpp"
#include "ir/verifier.hpp"
#include "transforms/registry.hpp"

namespace lora::transforms {
namespace {

/// Far above any useful tile or factor, and low enough that products of them cannot overflow.
constexpr int kMaxInteger = 1024;

Argument parse_argument(std::string_view parameter, const std::string& text, const Argument& like) {
  if (std::holds_alternative<std::string>(like)) {
    require(!text.empty() && boost::all(text,
                                        [](unsigned char each) {
                                          return std::isalnum(each) != 0 || each == '_';
                                        }),
            "{} must be a name, not '{}'", parameter, text);
    return text;
  }
  int value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  require(error == std::errc() && stop == end && value >= 1 && value <= kMaxInteger,
          "{} must be an integer from 1 to {}, not '{}'", parameter, kMaxInteger, text);
  return value;
}

std::string call_text(const Action& action, size_t count) {
  std::vector<std::string> pairs;
  for (size_t i = 0; i < count; ++i) {
    match(action.arguments[i], [&](const auto& value) {
      pairs.push_back(fmt::format("{}={}", action.transformation->parameters[i], value));
    });
  }
  return fmt::format("{}({})", action.transformation->name, fmt::join(pairs, ", "));
}

}  // namespace

Action Action::parse(std::string_view text) {
  const std::string call = boost::trim_copy(std::string(text));
  const size_t open = call.find('(');
  require(open != std::string::npos && call.back() == ')',
          "an action reads name(parameter=value, ...), not '{}'", call);
  const Transformation& transformation =
      named(registry(), boost::trim_copy(call.substr(0, open)), "transformation");

  std::vector<std::string> pairs;
  boost::split(pairs, call.substr(open + 1, call.size() - open - 2),
               [](char each) { return each == ','; });
  std::map<std::string, std::string, std::less<>> given;
  for (const std::string& pair : pairs) {
    const size_t equals = pair.find('=');
    const std::string parameter = boost::trim_copy(pair.substr(0, equals));
    require(equals != std::string::npos && contains(transformation.parameters, parameter),
            "{} takes {}, not '{}'", transformation.name,
            fmt::join(transformation.parameters, ", "), boost::trim_copy(pair));
    require(given.emplace(parameter, boost::trim_copy(pair.substr(equals + 1))).second,
            "{} is given twice", parameter);
  }

  Action action{&transformation, {}};
  for (const std::string_view parameter : transformation.parameters) {
    const auto value = given.find(parameter);
    require(value != given.end(), "{} needs a value for {}", transformation.name, parameter);
    const Argument& like = transformation.blank[action.arguments.size()];
    action.arguments.push_back(parse_argument(parameter, value->second, like));
  }
  return action;
}

std::string Action::text() const { return call_text(*this, arguments.size()); }
std::string Action::site() const { return call_text(*this, transformation->site); }

uint64_t Action::hash(uint64_t seed, size_t count) const {
  for (size_t index = 1; index < count; ++index) {
    seed = match(
        arguments[index], [&](int value) { return ir::mix(seed, static_cast<uint64_t>(value)); },
        [&](const std::string& name) { return ir::stable_hash(name, seed); });
  }
  return seed;
}

ir::Program Action::apply(const ir::Program& before, const ir::Target& target) const {
  ir::Program program = before;
  try {
    transformation->apply(arguments, program);
    ir::verify(program, target, &before);
  } catch (const Refusal& refusal) {
    refuse("{}: {}", text(), refusal.what());
  }
  return program;
}

Actions candidates(const Transformation& transformation, const ir::Program& program) {
  Actions actions;
  for (Arguments& arguments : transformation.candidates(program)) {
    actions.push_back({&transformation, std::move(arguments)});
  }
  return actions;
}

ir::Program apply_all(const Actions& actions, ir::Program program, const ir::Target& target) {
  for (size_t step = 0; step < actions.size(); ++step) {
    try {
      program = actions[step].apply(program, target);
    } catch (const Refusal& refusal) {
      refuse("step {}, {}", step + 1, refusal.what());
    }
  }
  return program;
}

}  // namespace lora::transforms
