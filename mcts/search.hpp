#pragma once

#include <atomic>
#include <deque>
#include <future>

#include "mcts/adviser.hpp"
#include "mcts/ladder.hpp"

namespace lora::mcts {

/// Searches several spaces at once, on threads of its own, and offers what it measures to a ladder.
class Search {
 public:
  struct Subject {
    Space space;
    Method method{};
    double share = 1;  ///< Of the measurements, beside the other subjects'.
  };

  struct Settings {
    std::vector<Subject> subjects;
    const ir::Target* card =
        nullptr;  ///< What the cost model should expect; it may not be the target.
    transforms::SizeRange sizes{};
    uint64_t seed = 0;
    int jobs = 1;
    int rehearsals = Front::kRehearsals;  ///< In each space.
    int max_candidates = INT32_MAX;
    evaluator::History resumed{};                 ///< What this run has measured already.
    std::vector<evaluator::History> knowledge{};  ///< What other runs have, best first in each.
    Adviser* adviser = nullptr;
  };

  using Standing = Front::Standing;

  /// Starts at once. It ends at the deadline, at `stop`, or when nothing is left to try.
  Search(Settings settings, evaluator::Evaluator& evaluator, Ladder& ladder,
         const evaluator::Deadline& deadline);
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;
  ~Search() { stop_.request_stop(); }

  bool running() const { return active_ > 0 && !deadline_.passed(); }
  std::vector<Standing> standings() const;

  /// Waits for the threads, and throws what any of them threw.
  void stop();

 private:
  struct Lane {
    Lane(const Subject& subject, const Settings& settings);

    Sketchbook sketches;
    Front front;
    /// Where rehearsals take turns to look. Some leave out the boldest plans, so that each rung
    /// gets an opening.
    std::vector<Walk> corners;
    double share;
    std::once_flag recalled;
    bool warm = false;
    int started = 0;
    bool exhausted = false;
  };

  void spawn(std::function<void()> job);
  void recall(Lane& lane);
  void rehearse();
  void work();
  Lane* pick_lane();
  void profile_leaders();
  void consult_adviser();

  /// Returns false, as soon as it can, if the search has ended.
  bool wait(evaluator::Seconds time) const;

  Settings settings_;
  evaluator::Evaluator& evaluator_;
  Ladder& ladder_;
  std::stop_source stop_;
  evaluator::Deadline deadline_;

  std::mutex mutex_;  ///< Guards the lanes' counts.
  std::deque<Lane> lanes_;
  std::atomic<size_t> rehearsed_ = 0;
  std::atomic<int> active_;
  std::vector<std::future<void>> threads_;
};

}  // namespace lora::mcts
