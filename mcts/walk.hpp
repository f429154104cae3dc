#pragma once

#include <functional>

#include "mcts/position.hpp"

namespace lora::mcts {

/// Picks one of the given options.
using Chooser = std::function<size_t(const Decision&, const Options&)>;

/// A schedule in the making: a path from the root of a space. Copies share their positions.
class Walk {
 public:
  struct Choice {
    Position::Pointer at;
    size_t option;

    const Decision& decision() const { return *at->decision(); }
    const Decision::Option& taken() const { return decision().options[option]; }
  };

  explicit Walk(const Space& space) : at_(Position::root(space)) {}

  /// Null once every decision is made.
  const Decision* decision() const { return at_->decision(); }

  /// Returns false, and changes nothing, if the option is refused.
  bool take(size_t option);

  /// Makes the remaining decisions by `choose`, which is asked again without an option that is
  /// refused. Empty at a dead end, or if the space does not want the result.
  std::optional<Walk> finished(const Chooser& choose) const;

  /// The first `depth` choices.
  Walk prefix(size_t depth) const;

  /// Goes on by the steps of `plan`. Empty if the space has no such schedule.
  std::optional<Walk> following(const transforms::PlanTrace& plan) const;

  /// Chooses as this walk did on the same topic, or else on a kindred one, or else by `otherwise`.
  Chooser habits(Chooser otherwise) const;

  /// This schedule, with the options of these keys wherever they come up.
  std::optional<Walk> with(const std::vector<uint64_t>& keys, const Chooser& otherwise) const;

  /// The kind of main product: what it reads and how it runs. Within a kind one schedule is a few
  /// small steps from another. Between kinds it is not.
  std::string family() const;

  const Space& space() const { return at_->space(); }
  const ir::Program& program() const { return at_->program(); }
  const ir::Fingerprint& fingerprint() const { return at_->fingerprint(); }
  uint64_t hash() const { return fingerprint().whole; }
  const std::vector<Choice>& choices() const { return choices_; }
  transforms::PlanTrace plan() const;

 private:
  Position::Pointer at_;
  std::vector<Choice> choices_;
};

/// Chooses the option with the earliest of `keys`, or by `otherwise` if none has one.
Chooser preferring(std::vector<uint64_t> keys, Chooser otherwise);

/// The one of `options` that has the highest score.
template <class Score>
size_t best_by(const Options& options, Score score) {
  return *std::max_element(options.begin(), options.end(),
                           [&](size_t a, size_t b) { return score(a) < score(b); });
}

}  // namespace lora::mcts
