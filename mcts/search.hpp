#pragma once

#include <atomic>
#include <deque>
#include <future>

#include "evaluator/cost_model.hpp"
#include "mcts/ladder.hpp"
#include "mcts/tree.hpp"

namespace lora::mcts {

/// Searches several spaces at once, on threads of its own, and offers what it measures to a ladder.
class Search {
 public:
  struct Settings {
    std::vector<Space> spaces;
    const ir::Target* card =
        nullptr;  ///< What the cost model should expect; it may not be the target.
    transforms::SizeRange sizes{};
    uint64_t seed = 0;
    int jobs = 1;
    int rehearsals = 30;  ///< Searches on the cost model that come first, in each space.
    int max_candidates = INT32_MAX;
  };

  struct Standing {
    transforms::Workload workload;
    int measured = 0;
    double best = 0;
  };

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
  struct Front {
    Front(const Space& searched, const Settings& settings);

    Space space;
    /// Where rehearsals take turns to look. Some leave out the boldest plans, so that each rung
    /// gets an opening.
    std::array<Space, 6> corners;
    Tree::Estimate estimate;
    std::mutex mutex;  ///< Guards the tree.
    Tree tree;
    Standing standing;
    int started = 0;
    bool exhausted = false;
  };

  void rehearse();
  void work();
  Front* pick_front();

  Settings settings_;
  evaluator::Evaluator& evaluator_;
  Ladder& ladder_;
  std::stop_source stop_;
  evaluator::Deadline deadline_;

  mutable std::mutex mutex_;  ///< Guards all of a front but its tree.
  std::deque<Front> fronts_;
  std::atomic<size_t> rehearsed_ = 0;
  std::atomic<int> active_;
  std::vector<std::future<void>> threads_;
};

}  // namespace lora::mcts
