#pragma once

#include <map>
#include <tuple>

#include "ir/program.hpp"

namespace lora::mcts {

/// Which calls a plan can serve. A call that it cannot falls to a later rung, so each is worth a
/// plan.
struct Rung {
  enum class Kind {
    kNarrowRange,      ///< Inputs whose sums are small, and that have no outliers.
    kRoundsFreely,     ///< Inputs whose sums are small.
    kSpeculates,       ///< Inputs whose rounding errors average out.
    kOwnLongSums,      ///< Sizes at which it sums as the library does.
    kLibraryLongSums,  ///< All.
  };

  /// The attention that a slower rung gets, beside the fastest of its build.
  static constexpr double kFallbackShare = 0.25;

  Kind kind = Kind::kRoundsFreely;
  bool portable = false;  ///< Whether it also runs in a build that does not ask for sm_90a.

  static Rung of(const ir::Program& program);

  /// The boldest rung of the same build.
  Rung top() const { return {Kind{}, portable}; }
  /// Whether it can serve every call that `other` can.
  bool covers(Rung other) const { return kind >= other.kind && (portable || !other.portable); }

  bool operator==(const Rung&) const = default;
  bool operator<(const Rung& other) const {
    return std::tie(kind, portable) < std::tie(other.kind, other.portable);
  }
};

/// The best figure that is known on each rung.
class Records {
 public:
  void note(Rung rung, double figure);

  /// Of the plans that can serve all of the rung's calls. Zero if there is none.
  double covering(Rung rung) const;

 private:
  std::map<Rung, double> best_;
};

}  // namespace lora::mcts
