#include "mcts/policy.hpp"

namespace lora::mcts {

void Policy::count(const Walk& walk) {
  for (const Walk::Choice& choice : walk.choices()) ++records_[choice.taken().key].tries;
}

void Policy::learn(const Walk& walk, double reward) {
  for (const Walk::Choice& choice : walk.choices()) {
    double& best = records_[choice.taken().key].best;
    best = std::max(best, reward);
  }
}

void Policy::merge(const Policy& other) {
  for (const auto& [key, theirs] : other.records_)
    records_[key].best = std::max(records_[key].best, theirs.best);
}

int Policy::tries(const Decision& decision, size_t option) const {
  return record(decision, option).tries;
}
double Policy::best(const Decision& decision, size_t option) const {
  return record(decision, option).best;
}

Policy::Record Policy::record(const Decision& decision, size_t option) const {
  const auto found = records_.find(decision.options[option].key);
  return found == records_.end() ? Record{} : found->second;
}

}  // namespace lora::mcts
