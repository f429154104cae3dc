// The part of a Chat that speaks HTTP. A bundle may be built on a host that has no libcurl.
#include "evaluator/chat.hpp"

#ifdef LORA_WITH_CURL
#include <curl/curl.h>

namespace lora::evaluator {
namespace {

constexpr size_t kMaxReplyBytes = 1 << 20;

size_t collect(char* data, size_t /*one*/, size_t count, std::string* body) {
  return body->append(data, count).size() <= kMaxReplyBytes ? count : 0;
}

int is_late(const Deadline* deadline, curl_off_t /*to_get*/, curl_off_t /*got*/,
            curl_off_t /*to_send*/, curl_off_t /*sent*/) {
  return deadline->passed() ? 1 : 0;
}

}  // namespace

void Chat::start_library() { curl_global_init(CURL_GLOBAL_DEFAULT); }

Chat::Response Chat::post(const std::string& body, const Deadline& deadline) const {
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl(curl_easy_init(),
                                                                 curl_easy_cleanup);
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(
      curl_slist_append(nullptr, "Content-Type: application/json"), curl_slist_free_all);
  if (!endpoint_.key.empty())
    curl_slist_append(headers.get(), ("Authorization: Bearer " + endpoint_.key).c_str());

  Response response;
  const Deadline limit = deadline.within(endpoint_.patience);
  curl_easy_setopt(curl.get(), CURLOPT_URL, (endpoint_.base_url + "/chat/completions").c_str());
  curl_easy_setopt(curl.get(), CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl.get(), CURLOPT_POSTFIELDS, body.c_str());
  curl_easy_setopt(curl.get(), CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl.get(), CURLOPT_WRITEFUNCTION, collect);
  curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, &response.body);
  curl_easy_setopt(curl.get(), CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl.get(), CURLOPT_XFERINFOFUNCTION, is_late);
  curl_easy_setopt(curl.get(), CURLOPT_XFERINFODATA, &limit);
  if (const CURLcode code = curl_easy_perform(curl.get()); code != CURLE_OK) {
    throw Failure{code == CURLE_ABORTED_BY_CALLBACK ? "it did not answer in time"
                  : code == CURLE_WRITE_ERROR       ? "its reply is too long"
                                                    : curl_easy_strerror(code)};
  }
  curl_off_t wait = 0;
  curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &response.status);
  curl_easy_getinfo(curl.get(), CURLINFO_RETRY_AFTER, &wait);
  response.retry_after = Seconds(static_cast<double>(wait));
  return response;
}

}  // namespace lora::evaluator
#else
namespace lora::evaluator {

void Chat::start_library() { refuse("--llm-model needs libcurl, which this build did not find"); }
Chat::Response Chat::post(const std::string& /*body*/, const Deadline& /*deadline*/) const {
  throw std::logic_error("there is no libcurl");
}

}  // namespace lora::evaluator
#endif
