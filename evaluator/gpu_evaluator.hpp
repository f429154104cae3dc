#pragma once

#include <random>

#include "evaluator/compiler.hpp"
#include "evaluator/worker_client.hpp"

namespace lora::evaluator {

/// Compiles candidates on the calling threads, and has the worker check and time them in turn.
class GpuEvaluator final : public Evaluator {
 public:
  /// `empty` is a trace with no plans: it gives the target and the sizes.
  GpuEvaluator(Compiler compiler, WorkerClient& worker, transforms::Trace empty, uint64_t seed);

  Measurement measure(const transforms::PlanTrace& plan, Checks checks,
                      const Deadline& deadline) override;
  Confirmation confirm(const transforms::Trace& challenger, const transforms::Trace& incumbent,
                       const transforms::Workload& workload, const Deadline& deadline) override;

 private:
  /// For each of `multiples`, a size in the range that it divides, and that twice it does not
  /// unless it is a whole tile.
  std::vector<int> draw_sizes(const std::vector<int>& multiples);
  Library compile(const transforms::Trace& trace, const Deadline& deadline);

  Compiler compiler_;
  WorkerClient& worker_;
  transforms::Trace empty_;
  std::mutex random_mutex_;
  std::mt19937_64 random_;
  std::vector<int> screening_sizes_;
};

}  // namespace lora::evaluator
