#pragma once

#include <optional>
#include <string>
#include <vector>

#include "transforms/action.hpp"
#include "transforms/workload.hpp"

namespace lora::transforms {

/// A speedup over PyTorch eager, with its 95% confidence interval.
struct Speedup {
  double value = 1, low = 1, high = 1;
};

struct SizeTiming {
  int size = 0;
  Speedup speedup;
  double milliseconds = 0;
};

/// The actions that lead from the reference expression to one plan.
struct PlanTrace {
  struct Step {
    Action action;
    std::optional<double> speedup{};  ///< Of the program so far, with the rest lowered plainly.
    std::string evidence{};  ///< The profile, before the step, of the kernel that it changes.
  };

  static constexpr size_t kMaxSteps = 256;

  Workload workload;
  std::vector<Step> steps;
  std::optional<Speedup> speedup{};
  std::vector<SizeTiming> by_size{};

  /// What one of its steps adds, as a share. Empty unless the program was timed before and after.
  std::optional<double> gain_of(const Step& step) const;

  Actions actions() const;
  std::vector<std::string> texts() const;
  ir::Program program(const ir::Target& target) const;
};

/// The first `most` steps that only one of two plans has: + before those of `steps`, - before those
/// of `base`.
std::string differences(const std::vector<std::string>& steps, const std::vector<std::string>& base,
                        size_t most);

/// All that determines a generated file. The figures are for the reader and do not affect it.
struct Trace {
  static constexpr size_t kMaxBytes = 1 << 20;

  const ir::Target* target = nullptr;
  SizeRange sizes{};
  std::vector<PlanTrace> plans{};  ///< In the order in which a call tries them.
  std::string card{};
  bool predicted = false;  ///< Whether the figures come from the cost model.
  const Problem* problem = Problem::course();

  /// Those of a search for it, and any others that it has plans for.
  std::vector<Workload> workloads() const;
  /// A size at which calls of the workload are checked and timed.
  int typical_size(const Workload& workload) const {
    return workload.tokens ? workload.typical_tokens().front() : sizes.max;
  }

  /// The one that calls of the workload try first. Null if none was made for it.
  const PlanTrace* first_plan(const Workload& workload) const;

  /// Refuses a malformed or newer trace, and names the place.
  static Trace parse(std::string_view json);
  std::string json() const;

  /// Each step beside its gain, for people.
  std::string text() const;
};

}  // namespace lora::transforms
