#pragma once

#include <functional>
#include <optional>
#include <string>

#include "evaluator/deadline.hpp"
#include "evaluator/profile.hpp"
#include "transforms/trace.hpp"

namespace lora::evaluator {

/// Tells the user of something that does not stop the search.
using Say = std::function<void(const std::string&)>;

/// Why a candidate has no speedup.
struct Rejection {
  enum class Kind { kCompile, kCrash, kTimeout, kWrong, kStepsAside, kSpills };
  static constexpr std::array kKindNames{"does not compile", "crashes",     "times out",
                                         "is wrong",         "steps aside", "spills"};

  Kind kind;
  std::string reason;

  std::string_view kind_name() const { return kKindNames.at(static_cast<size_t>(kind)); }
};

struct Measurement {
  double speedup = 0;
  std::optional<Rejection> rejection{};
};

struct Confirmation {
  transforms::Speedup speedup{};  ///< Over PyTorch eager.
  transforms::Speedup gain{};     ///< Over the incumbent.
  std::optional<Rejection> rejection{};
  std::vector<transforms::SizeTiming> by_size{};
};

/// Whether a plan is timed as it ships, or with neither its self-check nor its guard.
enum class Checks { kAsShipped, kBypassed };

/// What the search knows of the hardware. Its methods may be called from many threads at once.
class Evaluator {
 public:
  virtual ~Evaluator() = default;

  /// A quick figure for one plan, on its own workload.
  virtual Measurement measure(const transforms::PlanTrace& plan, Checks checks,
                              const Deadline& deadline) = 0;

  /// One profile for each plan, or none at all if there is no profiler.
  virtual std::vector<Profile> profile(const std::vector<transforms::PlanTrace>& /*plans*/,
                                       const Deadline& /*deadline*/) {
    return {};
  }

  /// Says which plans the next confirmations will have, so that they can be made ready at once.
  virtual void prepare(const std::vector<transforms::PlanTrace>& /*plans*/,
                       const Deadline& /*deadline*/) {}

  /// Checks a whole file thoroughly, and times it afresh beside the file that it would replace.
  virtual Confirmation confirm(const transforms::Trace& challenger,
                               const transforms::Trace& incumbent,
                               const transforms::Workload& workload, const Deadline& deadline) = 0;
};

}  // namespace lora::evaluator
