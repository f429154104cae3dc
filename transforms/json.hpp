// Reads JSON that users may have edited. Each refusal names the place and the cause.
#pragma once

#include <nlohmann/json.hpp>

#include "ir/support.hpp"
#include "transforms/workload.hpp"

namespace lora::transforms {

using Json = nlohmann::ordered_json;

/// Runs `read`, and puts `place` before the cause of any failure.
template <class Read>
auto at_place(const std::string& place, Read read) {
  try {
    return read();
  } catch (const Refusal& refusal) {
    refuse("{}: {}", place, refusal.what());
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    refuse("{}: {}", place, cause.substr(cause.find("] ") + 2));
  }
}

template <class Value>
Value field(const Json& object, const char* key) {
  require(object.contains(key), "\"{}\" is missing", key);
  return at_place(key, [&] { return object.at(key).get<Value>(); });
}

template <class Value>
Value field_or(const Json& object, const char* key, Value absent) {
  return object.contains(key) ? field<Value>(object, key) : absent;
}

const Json& list(const Json& object, const char* key, size_t limit);

/// Refuses deep nesting.
Json parse_json(std::string_view text);

/// The same for the start of one of our files, which must be a `kind` in at most `version`.
Json parse_header(std::string_view text, std::string_view kind, int version);
Json header_of(std::string_view kind, int version);

/// The course's, if the object names none.
const Problem* problem_field(const Json& object);
Json to_json(const Problem& problem);

/// The header of a trace or a log. Version 1 serves the course's operator, so earlier releases open
/// those.
inline constexpr int kVersionWithOperator = 2;
Json header_of(std::string_view kind, const Problem& problem);

SizeRange sizes_field(const Json& object, const Problem& problem = *Problem::course(),
                      const char* key = "sizes");
Json to_json(const SizeRange& sizes);

/// Messages of the driver or a compiler need not be UTF-8.
std::string json_line(const Json& json);

}  // namespace lora::transforms
