#include "mcts/frontier.hpp"

namespace lora::mcts {

void Frontier::add(const Walk& walk, const evaluator::Sketch& sketch, uint64_t topic,
                   double favour) {
  if (sketch.predicted == 0) return;
  Options path;
  for (const Walk::Choice& choice : walk.choices()) path.push_back(choice.option);
  entries_.push_back({std::move(path), &sketch, Rung::of(walk.program()), topic, favour});
}

const Frontier::Entry* Frontier::rank(const evaluator::LearnedModel& model, const Tree& tree,
                                      bool afresh) {
  constexpr size_t kCapacity = 128;
  for (Entry& entry : entries_) {
    if (entry.worth && !afresh) continue;
    const evaluator::Belief belief = model.believe(*entry.sketch);
    // A gain over the best of a build serves most calls, and one of a fallback only the rest.
    entry.worth = entry.favour * tree.emphasis(entry.topic) *
                  (belief.improvement_over(bar(entry.rung.top())) +
                   Rung::kFallbackShare * belief.improvement_over(bar(entry.rung)));
  }
  std::stable_sort(entries_.begin(), entries_.end(),
                   [](const Entry& a, const Entry& b) { return a.worth > b.worth; });
  if (entries_.size() > kCapacity) entries_.resize(kCapacity);
  return entries_.empty() ? nullptr : &entries_.front();
}

}  // namespace lora::mcts
