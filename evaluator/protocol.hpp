// What the optimizer and its worker say to each other: one JSON object a line, each way.
// The worker begins with a Card, then answers each Request with a Reply.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace lora::protocol {

struct Card {
  std::string name;  ///< Empty if there is no GPU.
  int capability = 0;
  int shared_bytes = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Card, name, capability, shared_bytes)

struct Request {
  std::vector<std::string> libraries;  ///< Compiled cores. The first is checked, and all are timed.
  bool tf32 = false;
  bool scaled = false;
  std::vector<int> sizes{};
  int rounds = 0;
  bool thorough = false;  ///< Also check fresh draws of every family of inputs.
  bool bypass = false;    ///< Run the first plan with no self-check, guard or comparison.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Request, libraries, tf32, scaled, sizes, rounds, thorough,
                                   bypass)

struct Timing {
  std::string objection;  ///< Why the first library ran none of its plans. Empty if it ran one.
  std::vector<std::vector<double>> milliseconds;  ///< Of eager, then of each library, by round.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Timing, objection, milliseconds)

struct Reply {
  std::vector<Timing> timings{};  ///< By size. A hopeless candidate is timed at the first alone.
  std::string fault{};            ///< What was wrong with a result.
  std::string error{};            ///< What went wrong on the GPU. The worker then exits.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reply, timings, fault, error)

/// Messages of the driver or a compiler need not be UTF-8.
inline std::string line(const nlohmann::json& message) {
  return message.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace lora::protocol
