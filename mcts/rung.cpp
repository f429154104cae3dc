#include "mcts/rung.hpp"

#include "ir/support.hpp"

namespace lora::mcts {

Rung Rung::of(const ir::Program& program) {
  // The package builds it for the card at hand, where it serves any call.
  if (program.narrow()) return {Kind::kOwnLongSums, true};
  const auto sums_itself = [&](const ir::Op& op) {
    return !op.in_library && has_long_sum(program, op);
  };

  return {has_integers(program)              ? Kind::kNarrowRange
          : program.rounds_freely()          ? Kind::kRoundsFreely
          : program.speculates()             ? Kind::kSpeculates
          : any_of(program.ops, sums_itself) ? Kind::kOwnLongSums
                                             : Kind::kLibraryLongSums,
          !any_of(program.ops, ir::has_producer)};
}

void Records::note(Rung rung, double figure) { best_[rung] = std::max(best_[rung], figure); }

double Records::covering(Rung rung) const {
  double most = 0;
  for (const auto& [other, figure] : best_) {
    if (other.covers(rung)) most = std::max(most, figure);
  }
  return most;
}

}  // namespace lora::mcts
