// What a search is for: the operator, and the conditions under which it is called.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "ir/program.hpp"

namespace lora::transforms {

/// How PyTorch multiplies float32 matrices.
struct Mode {
  std::string_view name;
  ir::Type precision;

  bool operator==(const Mode&) const = default;
};
inline constexpr std::array kModes{Mode{"fp32", ir::Type::kF32}, Mode{"tf32", ir::Type::kTf32}};

/// How large the inputs are.
struct Scale {
  std::string_view name;
  bool
      allows_rounding;  ///< Whether the tolerance has room for other rounding than the reference's.

  bool operator==(const Scale&) const = default;
};
inline constexpr Scale kFanInScaled{"scaled", true};
inline constexpr Scale kUnitVariance{"unit", false};
inline constexpr std::array kScales{kFanInScaled, kUnitVariance};

struct Workload {
  Mode mode;
  Scale scale;

  std::string name() const;
  bool operator==(const Workload&) const = default;
};

std::vector<Workload> all_workloads();

/// Refuses a name that is no workload's.
Workload workload_named(std::string_view name);

struct SizeRange {
  int min = 3584;
  int max = 4608;

  /// Refuses sizes that no plan can be made for.
  static SizeRange of(double least, double greatest);
  bool operator==(const SizeRange&) const = default;
};

/// The root of every search: `W @ X + A @ (B' @ X)`, operation by operation as PyTorch runs it.
ir::Program reference_program(const Mode& mode);

}  // namespace lora::transforms
