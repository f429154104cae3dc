#pragma once

#include "evaluator/chat.hpp"
#include "mcts/front.hpp"

namespace lora::mcts {

/// Asks a language model which changes to a front's leader are worth measuring. The model picks
/// from a numbered list of legal changes, and nothing but those numbers is taken from its reply.
class Adviser {
 public:
  struct Totals {
    int asked = 0, answered = 0, suggestions = 0;
  };

  /// `say` is told once of each kind of failure.
  Adviser(evaluator::Chat::Endpoint endpoint, uint64_t seed, evaluator::Say say)
      : chat_(std::move(endpoint)), dice_(seed), say_(std::move(say)) {}

  /// Adds to the history that the model is shown. It may be called while `advise` runs.
  void note(const Walk& walk, const evaluator::Measurement& result);

  /// One consultation. Returns how long to wait before the next, or nothing to stop asking.
  std::optional<evaluator::Seconds> advise(Front& front, const evaluator::Deadline& deadline);

  Totals totals() const { return totals_; }

 private:
  struct Change {
    std::string text;
    uint64_t key;
  };

  std::vector<Change> changes_to(const Walk& leader);
  std::string history_of(const Walk& leader);
  std::string prompt_for(const Front::Leader& leader, const std::vector<Change>& changes);
  void follow(const std::string& reply, const std::vector<Change>& changes, const Walk& leader,
              Front& front);

  evaluator::Chat chat_;
  Dice dice_;
  evaluator::Say say_;
  std::set<std::string> said_;
  int failures_in_a_row_ = 0;
  Totals totals_;
  std::mutex mutex_;  ///< Guards the history.
  std::map<std::string, std::deque<evaluator::History::Candidate>> history_;  ///< By workload.
};

}  // namespace lora::mcts
