// An analytical model of time and accuracy. It screens candidates before they are measured, and
// stands in for the GPU where there is none.
#pragma once

#include "evaluator/evaluator.hpp"

namespace lora::evaluator {

/// One call with every symbolic size at `size`. An operation that is not a kernel counts as a
/// library call.
double predict_seconds(const ir::Program& program, const ir::Target& target, int size);

class CostModel final : public Evaluator {
 public:
  CostModel(const ir::Target& target, transforms::SizeRange sizes)
      : target_(target), sizes_(sizes) {}

  Measurement predict(const ir::Program& program, const transforms::Workload& workload,
                      Checks checks = Checks::kAsShipped) const;

  Measurement measure(const transforms::PlanTrace& plan, Checks checks,
                      const Deadline& deadline) override;
  Confirmation confirm(const transforms::Trace& challenger, const transforms::Trace& incumbent,
                       const transforms::Workload& workload, const Deadline& deadline) override;

 private:
  double speedup_of(const transforms::Trace& file, const transforms::Workload& workload);

  const ir::Target& target_;
  transforms::SizeRange sizes_;
};

}  // namespace lora::evaluator
