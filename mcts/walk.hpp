// The space that is searched, as a sequence of decisions.
//
// Transformations are taken in the registry's order. Each site that one applies to is a decision:
// which of its actions to take there, or none. Most orders of commuting actions are thus never
// generated, and a decision means the same thing in different branches of the tree.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "transforms/trace.hpp"

namespace lora::mcts {

struct Space {
  const ir::Target* target = nullptr;
  transforms::Workload workload;
  bool library_main_product = true;  ///< Whether the main product may be a library call.
  bool producers = true;             ///< Whether a kernel may have a producer warp.
  bool library_order = true;         ///< Whether a product may be laid out in the library's order.

  bool allows(const ir::Program& program) const;
};

struct Decision {
  struct Option {
    std::optional<transforms::Action> action;  ///< Empty to leave the site alone.
    std::string label;
    double prior = 0;
    double appeal = 0;  ///< The prior of acting at all, or of leaving the site alone.
  };

  std::string topic;   ///< What is decided, in words that recur in other programs.
  uint64_t node = 0;   ///< The site in this very program.
  bool major = false;  ///< Whether it is about the main product.
  std::vector<Option> options;

  std::vector<size_t> all_options() const;
};

/// A schedule in the making.
class Walk {
 public:
  struct Choice {
    uint64_t node;
    size_t option;
    std::string topic, label;
    bool major;
    double appeal;
  };

  explicit Walk(const Space& space);

  /// Null once every decision is made.
  const Decision* decision() const { return decision_ ? &*decision_ : nullptr; }

  /// Returns false, and changes nothing, if the option is refused.
  bool take(size_t option);

  /// Makes the remaining decisions by `choose(decision, options)`, which is asked again without an
  /// option that is refused. Returns false at a dead end.
  template <class Choose>
  bool finish(const Choose& choose) {
    while (decision_) {
      std::vector<size_t> options = decision_->all_options();
      for (size_t option = choose(*decision_, options); !take(option);
           option = choose(*decision_, options)) {
        std::erase(options, option);
        if (options.empty()) return false;
      }
    }
    return true;
  }

  /// The one of `options` that this walk took when it met the same topic.
  std::optional<size_t> same_choice(const Decision& decision,
                                    const std::vector<size_t>& options) const;

  /// The kind of main product: what it reads and how it runs. Within a kind one schedule is a few
  /// small steps from another. Between kinds it is not.
  std::string family() const;

  const ir::Program& program() const { return program_; }
  const std::vector<Choice>& choices() const { return choices_; }
  const transforms::PlanTrace& plan() const { return plan_; }

 private:
  void find_decision();
  Decision decision_at(const transforms::Actions& actions) const;
  transforms::Actions allowed(const transforms::Transformation& transformation) const;
  bool can_be_lowered_later(const transforms::Action& action) const;

  const Space* space_;
  ir::Program program_;
  uint64_t hash_;
  transforms::PlanTrace plan_;
  std::vector<Choice> choices_;
  size_t stage_ = 0;                         ///< In the registry.
  std::set<transforms::Arguments> visited_;  ///< Sites of this stage.
  std::optional<Decision> decision_;
};

}  // namespace lora::mcts
