#include "transforms/json.hpp"

namespace lora::transforms {

const Json& list(const Json& object, const char* key, size_t limit) {
  require(object.contains(key) && object.at(key).is_array(), "\"{}\" must be a list", key);
  require(object.at(key).size() <= limit, "there are more than {} {}", limit, key);
  return object.at(key);
}

Json parse_json(std::string_view text) {
  constexpr int kMaxDepth = 16;
  // An ordered object is searched key by key.
  constexpr int kMaxKeys = 64;
  std::array<int, kMaxDepth + 1> keys{};
  return Json::parse(text, [&](int depth, Json::parse_event_t event, const Json&) {
    require(depth < kMaxDepth, "it is nested more than {} deep", kMaxDepth);
    if (event == Json::parse_event_t::object_start) keys.at(static_cast<size_t>(depth) + 1) = 0;
    if (event == Json::parse_event_t::key)
      require(++keys.at(static_cast<size_t>(depth)) <= kMaxKeys, "an object has more than {} keys",
              kMaxKeys);
    return true;
  });
}

Json header_of(std::string_view kind, int version) {
  return {{"format", fmt::format("lora-mcts-{}", kind)}, {"version", version}};
}

Json parse_header(std::string_view text, std::string_view kind, int version) {
  const std::string mismatch = fmt::format("not a {} file", kind);
  Json root = at_place(mismatch, [&] { return parse_json(text); });
  const Json format = header_of(kind, version).at("format");
  require(root.contains("format") && root.at("format") == format, R"({}: "format" must be {})",
          mismatch, format.dump());
  const auto found = field<double>(root, "version");
  require(found >= 1 && found <= version && found == std::floor(found),
          "the {} file has format version {}; this release reads up to version {}", kind, found,
          version);
  return root;
}

const Problem* problem_field(const Json& object) {
  if (!object.contains("operator")) return Problem::course();
  const Json& json = object.at("operator");
  return at_place("operator", [&] {
    return Problem::of(field<std::string>(json, "expression"), field<std::string>(json, "dtype"),
                       field<Problem::Sizes>(json, "sizes"));
  });
}

Json to_json(const Problem& problem) {
  return {{"expression", problem.expression().text},
          {"dtype", problem.dtype().name},
          {"sizes", problem.fixed()}};
}

Json header_of(std::string_view kind, const Problem& problem) {
  if (problem.is_course()) return header_of(kind, 1);
  Json header = header_of(kind, kVersionWithOperator);
  header["operator"] = to_json(problem);
  return header;
}

SizeRange sizes_field(const Json& object, const Problem& problem, const char* key) {
  const auto sizes = field<Json>(object, key);
  return problem.range(field<double>(sizes, "min"), field<double>(sizes, "max"));
}

Json to_json(const SizeRange& sizes) { return {{"min", sizes.min}, {"max", sizes.max}}; }

std::string json_line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace lora::transforms
