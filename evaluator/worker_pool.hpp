#pragma once

#include <condition_variable>
#include <deque>

#include "evaluator/worker_client.hpp"

namespace lora::evaluator {

/// A worker for each GPU. All are one model, and a request's operators are timed on one of them.
class WorkerPool {
 public:
  /// Each of `launchers` is put before `program`, and may be empty. Refuses cards that differ.
  WorkerPool(std::vector<Command> launchers, fs::path program, const fs::path& log,
             const Deadline& deadline);

  const protocol::Card& card() const { return workers_.front().card(); }
  const fs::path& program() const { return program_; }

  /// Asks whichever worker is free first.
  protocol::Reply ask(const protocol::Request& request, Seconds limit, const Deadline& deadline);

  /// `command`, as it must be started to reach the first worker's GPU.
  Command beside_first(const Command& command) const;
  std::unique_lock<std::mutex> pause_first() { return workers_.front().pause(); }

 private:
  std::vector<Command> launchers_;
  fs::path program_;
  std::deque<WorkerClient> workers_;
  std::mutex mutex_;
  std::condition_variable freed_;
  std::deque<WorkerClient*> free_;
};

}  // namespace lora::evaluator
