#include "mcts/ladder.hpp"

namespace lora::mcts {

using namespace evaluator;
using namespace transforms;

namespace {

/// A smaller lead is not worth the GPU time that confirming it takes.
constexpr double kLeastLead = 1.003;
constexpr int kChallengesAtOnce = 2;

}  // namespace

Ladder::Slot Ladder::slot_of(const PlanTrace& plan, const ir::Program& program) {
  return {{plan.workload.mode.name, plan.workload.tokens.value_or(SizeRange{}).min},
          Rung::of(program)};
}

void Ladder::restore(const Trace& published, const History& history) {
  for (const PlanTrace& plan : published.plans) {
    Entry entry{plan, 1};
    for (const History::Candidate& each : history.candidates) {
      if (each.plan.workload == plan.workload && each.plan.actions() == plan.actions())
        entry.speedup = each.result.speedup;
    }
    holders_[slot_of(plan, plan.program(*empty_.target))] = entry;
  }
}

void Ladder::offer(const PlanTrace& plan, const ir::Program& program, double speedup) {
  const std::lock_guard lock(offers_mutex_);
  if (speedup > 1) offers_[slot_of(plan, program)].emplace(speedup, plan);
}

double Ladder::bar_for(const Slot& slot) const {
  double bar = 1;
  for (const auto& [held, holder] : holders_) {
    if (held.first == slot.first && !(held.second < slot.second))
      bar = std::max(bar, holder.speedup);
  }
  return bar * kLeastLead;
}

std::pair<std::vector<Ladder::Slot>, std::vector<PlanTrace>> Ladder::contenders() {
  std::vector<Slot> slots;
  std::vector<PlanTrace> plans = trace().plans;
  const std::lock_guard lock(offers_mutex_);
  for (const auto& [slot, offers] : offers_) {
    slots.insert(slots.begin(), slot);
    int count = 0;
    for (const auto& [speedup, plan] : offers) {
      if (speedup < bar_for(slot) || ++count > kChallengesAtOnce) break;
      plans.push_back(plan);
    }
  }
  return {slots, plans};
}

bool Ladder::promote(Evaluator& evaluator, const Deadline& deadline) {
  const auto [slots, plans] = contenders();
  evaluator.prepare(plans, deadline);
  bool changed = false;
  for (const Slot& slot : slots) {
    for (int round = 0; round < kChallengesAtOnce && !deadline.passed(); ++round) {
      std::optional<Entry> entry = take_challenger(slot);
      if (entry && challenge(slot, std::move(*entry), evaluator, deadline)) {
        changed = true;
        break;
      }
    }
  }
  return changed;
}

std::optional<Ladder::Entry> Ladder::take_challenger(const Slot& slot) {
  const std::lock_guard lock(offers_mutex_);
  auto& offers = offers_[slot];
  if (offers.empty() || offers.begin()->first < bar_for(slot)) return std::nullopt;
  const auto best = offers.extract(offers.begin());
  return Entry{best.mapped(), best.key()};
}

bool Ladder::challenge(const Slot& slot, Entry entry, Evaluator& evaluator,
                       const Deadline& deadline) {
  const auto is_above = [&](const auto& held) {
    return held.first.first == slot.first && held.first.second < slot.second;
  };
  // A rung is judged by the calls that reach it.
  Holders incumbent = holders_;
  std::erase_if(incumbent, is_above);
  Holders challenger = incumbent;
  challenger[slot] = entry;
  const Confirmation result =
      evaluator.confirm(trace_of(challenger), trace_of(incumbent), entry.plan.workload, deadline);
  if (result.rejection || result.gain.low <= 1) return false;

  // A slower plan on a higher rung would hide this one.
  std::erase_if(holders_, [&](const auto& held) {
    return is_above(held) && held.second.speedup < entry.speedup;
  });
  entry.plan.speedup = result.speedup;
  holders_[slot] = std::move(entry);
  return true;
}

Trace Ladder::trace_of(const Holders& holders) const {
  Trace trace = empty_;
  for (const auto& [slot, holder] : holders) trace.plans.push_back(holder.plan);
  return trace;
}

}  // namespace lora::mcts
