#pragma once

#include "report/run.hpp"

namespace lora::report {

/// The measured schedules of one workload, as paths from the reference expression. A run of steps
/// with no fork is one branch.
struct Branch {
  std::vector<std::string> steps{};
  std::vector<Branch> children{};  ///< The best first.
  std::string change{};            ///< How its best schedule differs from its parent's.
  double best = 0;
  int schedules = 0;
  bool published = false;  ///< Whether it leads to the plan that calls try first.

  /// Of the published plan and the `most` fastest others.
  static Branch tree_of(const Run& run, const transforms::Workload& workload,
                        size_t most = SIZE_MAX);

  /// Its first step, and how many follow.
  std::string label() const;
};

}  // namespace lora::report
