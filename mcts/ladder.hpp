#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "evaluator/history.hpp"
#include "mcts/rung.hpp"

namespace lora::mcts {

/// The best confirmed plans, in the order in which a call tries them. A plan may step aside, so
/// each mode has several rungs, from the boldest kind of plan down to the one that always runs.
class Ladder {
 public:
  /// `empty` is a trace with no plans.
  explicit Ladder(transforms::Trace empty) : empty_(std::move(empty)) {}

  /// Holds the plans of a trace that was confirmed and published before.
  void restore(const transforms::Trace& published, const evaluator::History& history);

  /// Notes a plan's quick measurement. May be called while `promote` runs.
  void offer(const transforms::PlanTrace& plan, const ir::Program& program, double speedup);

  /// Puts the best offers to a thorough test, and takes those that pass it and are faster with
  /// confidence. Returns whether the trace has changed.
  bool promote(evaluator::Evaluator& evaluator, const evaluator::Deadline& deadline);

  transforms::Trace trace() const { return trace_of(holders_); }

 private:
  /// The mode's name and the least count of tokens, which say what calls it serves; and the rung.
  using Slot = std::pair<std::pair<std::string_view, int>, Rung>;

  struct Entry {
    transforms::PlanTrace plan;
    double speedup = 0;
  };
  using Holders = std::map<Slot, Entry>;

  static Slot slot_of(const transforms::PlanTrace& plan, const ir::Program& program);
  double bar_for(const Slot& slot) const;

  /// The slots that have offers, from the last rung up, and every plan that their challenges may
  /// need.
  std::pair<std::vector<Slot>, std::vector<transforms::PlanTrace>> contenders();
  std::optional<Entry> take_challenger(const Slot& slot);
  bool challenge(const Slot& slot, Entry entry, evaluator::Evaluator& evaluator,
                 const evaluator::Deadline& deadline);
  transforms::Trace trace_of(const Holders& holders) const;

  transforms::Trace empty_;
  Holders holders_;
  std::mutex offers_mutex_;
  std::map<Slot, std::multimap<double, transforms::PlanTrace, std::greater<>>> offers_;
};

}  // namespace lora::mcts
