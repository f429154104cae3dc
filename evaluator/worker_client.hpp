#pragma once

#include <mutex>
#include <optional>

#include "evaluator/evaluator.hpp"
#include "evaluator/process.hpp"
#include "evaluator/protocol.hpp"

namespace lora::evaluator {

/// Keeps one worker process going, and starts another after a crash or a hang.
class WorkerClient {
 public:
  /// Refuses if the worker does not start.
  WorkerClient(Command command, fs::path log, const Deadline& deadline);

  const protocol::Card& card() const { return card_; }

  /// Requests take turns, so that one thing is timed at a time. `limit` counts from this one's
  /// turn. Throws a Rejection if the worker dies, hangs or finds a fault.
  protocol::Reply ask(const protocol::Request& request, Seconds limit, const Deadline& deadline);

  /// Keeps the worker off the GPU for as long as the lock is held.
  std::unique_lock<std::mutex> pause() { return std::unique_lock(turn_); }

 private:
  protocol::Card start(const Deadline& deadline);
  nlohmann::json receive(const Deadline& deadline);

  Command command_;
  fs::path log_;
  std::mutex turn_;
  std::optional<Process> process_;
  protocol::Card card_;
};

}  // namespace lora::evaluator
