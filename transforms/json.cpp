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
  require(found == version, "the {} file has format version {}; this release reads version {}",
          kind, found, version);
  return root;
}

SizeRange sizes_field(const Json& object) {
  const auto sizes = field<Json>(object, "sizes");
  return SizeRange::of(field<double>(sizes, "min"), field<double>(sizes, "max"));
}

Json to_json(const SizeRange& sizes) { return {{"min", sizes.min}, {"max", sizes.max}}; }

std::string json_line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace lora::transforms
