#pragma once

#include <atomic>

#include "evaluator/profile.hpp"
#include "evaluator/worker_pool.hpp"

namespace lora::evaluator {

/// The launches in a report of `ncu --csv --page raw`. Refuses one that has none, with its cause.
Profile parse_counters(const std::string& report);

/// Reads hardware counters by running a second worker under Nsight Compute. It leaves the clocks
/// alone.
class Profiler {
 public:
  /// `say` is told, once, why there will be no profiles.
  Profiler(std::string ncu, WorkerPool& workers, Say say)
      : ncu_(std::move(ncu)), workers_(workers), say_(std::move(say)) {}

  bool works() const { return works_; }

  /// All launches of generated kernels that the request causes. Empty if they cannot be profiled.
  Profile launches(const protocol::Request& request, const Deadline& deadline);

 private:
  Profile run(const protocol::Request& request, const Deadline& deadline);

  std::string ncu_;
  WorkerPool& workers_;
  Say say_;
  std::mutex mutex_;  ///< Counters serve one reader at a time.
  std::atomic<bool> works_ = true;
};

}  // namespace lora::evaluator
