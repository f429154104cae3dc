#pragma once

#include <future>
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
  void prepare(const std::vector<transforms::PlanTrace>& plans, const Deadline& deadline) override;
  Confirmation confirm(const transforms::Trace& challenger, const transforms::Trace& incumbent,
                       const transforms::Workload& workload, const Deadline& deadline) override;

  /// Many fresh draws of one family of inputs, at each of `sizes` random sizes. Empty past the last
  /// family. Throws a Rejection.
  std::vector<protocol::Trial> stress(const transforms::Trace& trace,
                                      const transforms::Workload& workload, int family, int sizes,
                                      int draws, const Deadline& deadline);

 private:
  /// For each of `multiples`, a size in the range that it divides, and that twice it does not
  /// unless it is a whole tile.
  std::vector<int> draw_sizes(const std::vector<int>& multiples);
  double screen(const protocol::Request& request, const Deadline& deadline);

  /// Notes a speedup, and returns the best so far.
  double best_of(const transforms::Workload& workload, double found);

  std::string core_of(std::vector<transforms::PlanTrace> plans) const;

  using Build = std::shared_future<std::shared_ptr<Library>>;
  Build start_build(const std::string& core, const Deadline& deadline);

  /// The plans of one mode are compiled one by one, so that a change costs only its own plan's
  /// time.
  std::vector<Build> start_builds(const transforms::Trace& trace, const transforms::Mode& mode,
                                  const Deadline& deadline);

  Compiler compiler_;
  WorkerClient& worker_;
  transforms::Trace empty_;
  std::mutex mutex_;                    ///< Guards the next two.
  std::map<std::string, double> best_;  ///< By workload.
  std::mt19937_64 random_;
  std::vector<int> screening_sizes_;
  std::mutex builds_mutex_;
  std::map<std::string, Build> builds_;  ///< By the core's text.
};

}  // namespace lora::evaluator
