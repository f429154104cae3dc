// Says when something has happened often enough in a row to bet on it.
#pragma once

#include <atomic>
#include <cstdint>

namespace lora::runtime {

/// Threads may share it. A race costs at most a bet.
class Streak {
 public:
  bool is_long() const { return length_ >= needed_; }

  void note(bool happened) { length_ = happened ? length_ + 1 : 0; }

  /// The next bet needs twice the streak, so n calls lose no more than log2(n) bets.
  void lose_bet() {
    needed_ = 2 * needed_;
    length_ = 0;
  }

 private:
  std::atomic<int64_t> length_ = 0, needed_ = 4;
};

}  // namespace lora::runtime
