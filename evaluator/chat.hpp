#pragma once

#include "evaluator/evaluator.hpp"
#include "transforms/json.hpp"

namespace lora::evaluator {

/// A language model behind an OpenAI-compatible endpoint.
class Chat {
 public:
  struct Endpoint {
    std::string base_url, key, model;
    Seconds patience{120};  ///< For one reply.
  };

  /// Its cause holds nothing that the server sent, since a server may echo the key.
  struct Failure {
    std::string cause;
    Seconds retry_after{0};
    bool lasting = false;  ///< Whether asking again cannot help.
  };

  /// Refuses a key that cannot be sent as a header.
  explicit Chat(Endpoint endpoint);

  /// The model's reply, which it is asked to make fit `schema`. Throws a Failure.
  std::string ask(const std::string& prompt, const transforms::Json& schema,
                  const Deadline& deadline);

 private:
  struct Response {
    long status = 0;
    std::string body{};
    Seconds retry_after{0};
  };

  static void start_library();
  Response post(const std::string& body, const Deadline& deadline) const;

  Endpoint endpoint_;
  bool takes_schemas_ = true;
};

}  // namespace lora::evaluator
