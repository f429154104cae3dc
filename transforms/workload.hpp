// What one front of a search is for: the operator, and the conditions under which it is called.
#pragma once

#include "transforms/problem.hpp"

namespace lora::transforms {

/// How PyTorch multiplies the operator's matrices.
struct Mode {
  std::string_view name;
  ir::Type precision;
  ir::Type tensors = ir::Type::kF32;
  bool operator==(const Mode&) const = default;
};

inline constexpr std::array kModes{Mode{"fp32", ir::Type::kF32}, Mode{"tf32", ir::Type::kTf32},
                                   Mode{"bf16", ir::Type::kBf16, ir::Type::kBf16},
                                   Mode{"f16", ir::Type::kF16, ir::Type::kF16}};

/// How large the inputs are.
struct Scale {
  std::string_view name;
  bool allows_rounding;  ///< Whether a guard can find room for other rounding than the reference's.
  bool operator==(const Scale&) const = default;
};

inline constexpr Scale kFanInScaled{"scaled", true};
inline constexpr Scale kUnitVariance{"unit", false};
/// The gate of 16-bit types is relative.
inline constexpr Scale kAnyScale{"any", false};
inline constexpr std::array kScales{kFanInScaled, kUnitVariance, kAnyScale};

struct Workload {
  Mode mode;
  Scale scale;
  std::optional<SizeRange> tokens{};  ///< Empty if the problem is square.
  const Problem* problem = Problem::course();

  std::string name() const;
  ir::Program reference() const { return problem->reference(mode.precision, tokens); }
  /// Whether a call may try the plans of both.
  bool shares_calls(const Workload& other) const {
    return mode == other.mode && tokens == other.tokens;
  }
  /// Counts of tokens that stand for all of its own, the largest first. Not for a square problem.
  std::vector<int> typical_tokens() const;

  bool operator==(const Workload&) const = default;
};

/// Those that a file for `sizes` has plans for. By default, the course's.
std::vector<Workload> all_workloads(const Problem* problem = Problem::course(),
                                    SizeRange sizes = {});

/// Refuses a name that is not of one of `known`.
Workload workload_named(std::string_view name,
                        const std::vector<Workload>& known = all_workloads());

/// The reference of the course's operator.
ir::Program reference_program(const Mode& mode);

}  // namespace lora::transforms
