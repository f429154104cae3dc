// An analytical model of time and accuracy. It screens candidates before they are measured, and
// stands in for the GPU where there is none.
#pragma once

#include "evaluator/compiler.hpp"

namespace lora::evaluator {

/// What the model expects of a program, over the range of sizes.
struct Forecast {
  /// Shares of the call's time: all that an operation takes, and what its memory traffic, math,
  /// issue, shared memory and latency would each take alone.
  using Loads = std::array<double, 6>;

  double speedup = 0;
  std::vector<Loads> ops;
};

class CostModel final : public Evaluator {
 public:
  CostModel(const ir::Target& target, transforms::SizeRange sizes,
            const transforms::Problem* problem = transforms::Problem::course());

  /// An operation that is not a kernel counts as a library call.
  Forecast forecast(const ir::Program& program, const transforms::Workload& workload,
                    const Spills& spills = {}) const;

  /// Why the self-check or the guard is expected to refuse the workload, if it is.
  std::optional<std::string> objection(const ir::Program& program,
                                       const transforms::Workload& workload) const;

  Measurement predict(const ir::Program& program, const transforms::Workload& workload,
                      Checks checks = Checks::kAsShipped) const;

  Measurement measure(const transforms::PlanTrace& plan, Checks checks,
                      const Deadline& deadline) override;
  Confirmation confirm(const transforms::Trace& challenger, const transforms::Trace& incumbent,
                       const transforms::Workload& workload, const Deadline& deadline) override;

 private:
  double speedup_of(const transforms::Trace& file, const transforms::Workload& workload);

  std::vector<int> sizes_for(const transforms::Workload& workload) const;
  /// The product of eager's seconds at those sizes.
  double time_eager(const transforms::Workload& workload) const;

  const ir::Target& target_;
  std::vector<int> square_sizes_;
  std::map<std::string, double> eager_;  ///< By workload.
};

}  // namespace lora::evaluator
