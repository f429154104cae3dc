#pragma once

#include <unordered_map>

#include "evaluator/sketch.hpp"
#include "mcts/walk.hpp"

namespace lora::mcts {

/// What the analytical model makes of each schedule, worked out once. It may be shared between
/// threads.
class Sketchbook {
 public:
  explicit Sketchbook(evaluator::CostModel model) : model_(std::move(model)) {}

  /// It lasts as long as the book.
  const evaluator::Sketch& of(const Walk& walk) {
    std::unique_lock lock(mutex_);
    if (const auto found = sketches_.find(walk.hash()); found != sketches_.end())
      return found->second;
    lock.unlock();
    evaluator::Sketch sketch = sketch_of(model_, walk.plan(), walk.program(), walk.fingerprint());
    lock.lock();
    return sketches_.emplace(walk.hash(), std::move(sketch)).first->second;
  }

 private:
  evaluator::CostModel model_;
  std::mutex mutex_;
  std::unordered_map<uint64_t, evaluator::Sketch> sketches_;
};

}  // namespace lora::mcts
