#pragma once

#include <random>

#include "evaluator/build_cache.hpp"
#include "evaluator/cost_model.hpp"
#include "evaluator/profiler.hpp"

namespace lora::evaluator {

/// Compiles candidates, and has the workers check and time them in turn.
class GpuEvaluator final : public Evaluator {
 public:
  struct Settings {
    Compiler compiler;
    transforms::Trace empty;  ///< With no plans: it gives the target and the sizes.
    uint64_t seed = 0;
    Profiler* profiler = nullptr;
    fs::path inputs{};  ///< If not empty, the folder of the tensors to time with.
  };

  GpuEvaluator(WorkerPool& workers, Settings settings);

  Measurement measure(const transforms::PlanTrace& plan, Checks checks,
                      const Deadline& deadline) override;
  std::vector<Profile> profile(const std::vector<transforms::PlanTrace>& plans,
                               const Deadline& deadline) override;
  void prepare(const std::vector<transforms::PlanTrace>& plans, const Deadline& deadline) override;
  Confirmation confirm(const transforms::Trace& challenger, const transforms::Trace& incumbent,
                       const transforms::Workload& workload, const Deadline& deadline) override;

  /// Compiles plans of one workload as one core, so that their common kernels cost only once. Later
  /// profiles of them use that core too.
  std::vector<Measurement> measure_together(const std::vector<transforms::PlanTrace>& plans,
                                            const Deadline& deadline);

  /// Many fresh draws of one family of inputs, at each of `sizes` random sizes. Empty past the last
  /// family. Throws a Rejection.
  std::vector<protocol::Trial> stress(const transforms::Trace& trace,
                                      const transforms::Workload& workload, int family, int sizes,
                                      int draws, const Deadline& deadline);

 private:
  using Build = BuildCache::Build;

  /// For each of `multiples`, a size in the range that it divides, and that twice it does not
  /// unless it is a whole tile.
  std::vector<int> draw_sizes(const std::vector<int>& multiples);
  std::vector<int> screening_sizes(const transforms::Workload& workload) const;
  std::vector<int> confirming_sizes(const transforms::Workload& workload);
  protocol::Request request_for(const transforms::Workload& workload) const;
  protocol::Request screening_of(const transforms::Workload& workload, const Library& library,
                                 int plan) const;
  double screen(const protocol::Request& request, const Deadline& deadline);
  void reject_heavy_spills(const transforms::PlanTrace& plan, const Library& library) const;

  /// Notes a speedup, and returns the best so far.
  double best_of(const transforms::Workload& workload, double found);

  Build build(std::vector<transforms::PlanTrace> plans, const Deadline& deadline);

  /// The plans that a call may try are compiled one by one, so that a change costs only its own
  /// plan's time.
  std::vector<Build> start_builds(const transforms::Trace& trace,
                                  const transforms::Workload& workload, const Deadline& deadline);

  /// A core that has the plan, and its index there.
  std::pair<Build, int> find_build(const transforms::PlanTrace& plan, const Deadline& deadline);

  WorkerPool& workers_;
  Settings settings_;
  CostModel model_;
  BuildCache builds_;
  std::mutex mutex_;                                                    ///< Guards the next three.
  std::map<std::string, double> best_;                                  ///< By workload.
  std::map<std::vector<std::string>, std::pair<Build, int>> together_;  ///< By the plan's actions.
  std::mt19937_64 random_;
  std::vector<int> screening_sizes_;  ///< Of a square problem.
};

}  // namespace lora::evaluator
