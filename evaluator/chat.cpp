#include "evaluator/chat.hpp"

#include <boost/algorithm/string/trim.hpp>

#include "ir/text_writer.hpp"

namespace lora::evaluator {

using namespace transforms;

Chat::Chat(Endpoint endpoint) : endpoint_(std::move(endpoint)) {
  boost::trim(endpoint_.key);
  boost::trim(endpoint_.base_url);
  boost::trim_right_if(endpoint_.base_url, [](char each) { return each == '/'; });
  require(printable(endpoint_.key) == endpoint_.key, "OPENAI_API_KEY has a control character");
  require(endpoint_.base_url.starts_with("http://") || endpoint_.base_url.starts_with("https://"),
          "OPENAI_BASE_URL must begin with http:// or https://");
  start_library();
}

std::string Chat::ask(const std::string& prompt, const Json& schema, const Deadline& deadline) {
  Json request{{"model", endpoint_.model}, {"messages", {{{"role", "user"}, {"content", prompt}}}}};
  if (takes_schemas_) {
    request["response_format"] = {{"type", "json_schema"},
                                  {"json_schema", {{"name", "reply"}, {"schema", schema}}}};
  }
  const auto [status, body, retry_after] = post(json_line(request), deadline);
  if (status == 400 && std::exchange(takes_schemas_, false)) return ask(prompt, schema, deadline);
  if (status != 200) {
    throw Failure{fmt::format("it answered with HTTP status {}", status), retry_after,
                  status < 500 && status != 408 && status != 429};
  }
  try {
    return parse_json(body).at("choices").at(0).at("message").at("content");
  } catch (const std::exception&) {
    throw Failure{"its reply has no message"};
  }
}

}  // namespace lora::evaluator
