#pragma once

#include "cli/progress.hpp"
#include "evaluator/publisher.hpp"

namespace lora::cli {

/// One search against the clock. It publishes better files as it goes, and ends the search early
/// enough to confirm, explain and publish the last.
class Campaign {
 public:
  struct Parts {
    evaluator::Evaluator& evaluator;
    evaluator::Command python;
    evaluator::WorkerPool* gpu;
    evaluator::Publisher& publisher;
    const Progress& progress;
    bool explains = true;  ///< Whether each step of the last file is timed and profiled.
  };

  struct Outcome {
    transforms::Trace trace;
    std::vector<mcts::Search::Standing> standings;
    evaluator::Seconds searched;
    bool broken = false;  ///< Whether the best file failed a check, and not for lack of time.
  };

  Campaign(Parts parts, const transforms::Trace& empty, evaluator::Deadline deadline)
      : parts_(std::move(parts)), empty_(empty), ladder_(empty), deadline_(std::move(deadline)) {}

  /// Starts from a file that was published before.
  void restore(const transforms::Trace& published, const evaluator::History& history) {
    ladder_.restore(published, history);
  }

  /// `interrupted` ends the search early. What it has found is still published.
  Outcome run(const mcts::Search::Settings& settings, const std::atomic<bool>& interrupted);

 private:
  void explain(transforms::Trace& trace, int jobs, const std::atomic<bool>& interrupted) const;
  void supervise(const mcts::Search& search);
  evaluator::TimePoint search_end() const;
  void publish(const transforms::Trace& trace);
  bool measure_afresh(transforms::Trace& trace);

  Parts parts_;
  transforms::Trace empty_;
  mcts::Ladder ladder_;
  evaluator::Deadline deadline_;
  /// A guess, until a file has been through PyTorch's `load`.
  std::atomic<evaluator::Seconds> load_time_{
      evaluator::Seconds(empty_.problem->is_course() ? 75 : 35)};
  evaluator::Seconds last_promotion_{};  ///< Kept for the last round of confirmations.
  bool broken_ = false;
};

}  // namespace lora::cli
