// A space as a sequence of decisions.
//
// Transformations are taken in the registry's order. Each site that one applies to is a decision:
// which of its actions to take there, or none. Most orders of commuting actions are thus never
// generated, and a decision means the same thing in different branches of the tree.
#pragma once

#include <mutex>

#include "mcts/rewriting.hpp"
#include "mcts/space.hpp"

namespace lora::mcts {

/// Places in a decision's list of options.
using Options = std::vector<size_t>;

struct Decision {
  struct Option {
    std::optional<transforms::Action> action;  ///< Empty to leave the site alone.
    uint64_t key = 0;  ///< The same for this choice on this topic in any program.
    uint64_t kin = 0;  ///< The same also where the operation reads other operands.
    double prior = 0;
    double appeal = 0;  ///< The prior of acting at all, or of leaving the site alone.
  };

  uint64_t topic = 0;  ///< What is decided, in terms that recur in other programs.
  uint64_t node = 0;   ///< The site in this very program.
  bool major = false;  ///< Whether it is about the main product.
  std::vector<Option> options{};

  /// It stands for all of them in saying which transformation, operation and site this is about.
  const transforms::Action& first_action() const { return *options.front().action; }
  Options all_options() const;
};

/// A program, and the next decision to be made about it. It may be shared between threads.
class Position {
 public:
  using Pointer = std::shared_ptr<const Position>;

  static Pointer root(const Space& space);

  /// Null if the option is refused. A position is made only once while something holds it.
  Pointer after(size_t option) const;

  /// Null once every decision is made. A decision has at least two options.
  const Decision* decision() const { return decision_ ? &*decision_ : nullptr; }

  const Space& space() const { return *cursor_.space; }
  const ir::Program& program() const { return cursor_.state->program; }
  const ir::Fingerprint& fingerprint() const { return cursor_.state->fingerprint; }

  /// What was applied since the last position: the chosen action, and any that had no alternative.
  const transforms::Actions& applied() const { return applied_; }

 private:
  struct Cursor {
    std::shared_ptr<const Space> space;
    std::shared_ptr<const Hashed> state;
    size_t stage = 0;                              ///< In the registry.
    std::vector<transforms::Arguments> visited{};  ///< Sites of this stage.
  };

  struct Child {
    std::weak_ptr<const Position> position;
    bool refused = false;
  };

  /// Takes `action`, and then every option that has no alternative.
  static Pointer advance(Cursor cursor, std::optional<transforms::Action> action);
  bool apply(const transforms::Action& action);
  std::optional<Decision> find_decision();
  Decision decision_at(const transforms::Actions& actions) const;
  bool may_leave(const transforms::Action& action) const;

  Cursor cursor_;
  transforms::Actions applied_;
  std::optional<Decision> decision_;
  mutable std::mutex mutex_;
  mutable std::vector<Child> children_;
};

}  // namespace lora::mcts
