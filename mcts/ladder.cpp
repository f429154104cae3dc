#include "mcts/ladder.hpp"

namespace lora::mcts {

using namespace evaluator;
using namespace transforms;

namespace {

/// A smaller lead is not worth the GPU time that confirming it takes.
constexpr double kLeastLead = 1.003;
constexpr int kChallengesAtOnce = 2;

}  // namespace

Ladder::Rung Ladder::rung_of(const ir::Program& program) {
  // Such a kernel is empty in a build that does not ask for sm_90a.
  const auto has_producer = [](const ir::Op& op) {
    const auto* kernel = std::get_if<ir::Kernel>(&op.node);
    return kernel != nullptr && kernel->ring > 0;
  };
  if (any_of(program.ops, has_producer)) return Rung::kHopper;
  if (program.guard) return Rung::kGuarded;
  // A generated sum has the library's bits only at sizes where the library sums in the same order.
  const auto sums_itself = [&](const ir::Op& op) {
    return !op.in_library && has_long_sum(program, op);
  };
  return any_of(program.ops, sums_itself) ? Rung::kOwnLongSums : Rung::kLibraryLongSums;
}

void Ladder::offer(const PlanTrace& plan, const ir::Program& program, double speedup) {
  const std::lock_guard lock(offers_mutex_);
  if (speedup > 1) offers_[{plan.workload.mode.name, rung_of(program)}].emplace(speedup, plan);
}

bool Ladder::promote(Evaluator& evaluator, const Deadline& deadline) {
  bool changed = false;
  for (const Rung rung :
       {Rung::kLibraryLongSums, Rung::kGuarded, Rung::kHopper, Rung::kOwnLongSums}) {
    for (const Mode& mode : kModes) {
      const Slot slot{mode.name, rung};
      for (int round = 0; round < kChallengesAtOnce && !deadline.passed(); ++round) {
        std::optional<Entry> entry = take_challenger(slot);
        if (entry && challenge(slot, std::move(*entry), evaluator, deadline)) {
          changed = true;
          break;
        }
      }
    }
  }
  return changed;
}

std::optional<Ladder::Entry> Ladder::take_challenger(const Slot& slot) {
  double bar = 1;
  for (const auto& [held, holder] : holders_) {
    if (held.first == slot.first && held.second >= slot.second) bar = std::max(bar, holder.speedup);
  }
  const std::lock_guard lock(offers_mutex_);
  auto& offers = offers_[slot];
  if (offers.empty() || offers.begin()->first < bar * kLeastLead) return std::nullopt;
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
