// What is known of a schedule before it is timed, in the form that the learned model takes.
#pragma once

#include "evaluator/cost_model.hpp"
#include "ir/fingerprint.hpp"

namespace lora::evaluator {

struct Sketch {
  /// Its size is how much it may be expected to change the logarithm of a speedup.
  struct Feature {
    uint32_t key;
    float value;
  };

  double predicted = 0;  ///< By the analytical model. Zero if the plan would step aside.
  std::vector<Feature> features{};
};

/// What an operation is for, in words that recur in other programs. The main product goes by many
/// names as the graph is rewritten, but a good schedule for it depends only on what it reads.
std::string role_of(const ir::Program& program, const ir::Op& op);

Sketch sketch_of(const CostModel& model, const transforms::PlanTrace& plan,
                 const ir::Program& program, const ir::Fingerprint& fingerprint);

}  // namespace lora::evaluator
