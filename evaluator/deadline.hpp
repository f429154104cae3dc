#pragma once

#include <algorithm>
#include <chrono>
#include <stop_token>

namespace lora::evaluator {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;
using TimePoint = std::chrono::time_point<Clock, Seconds>;

/// When to give up: at a time, or earlier on request.
struct Deadline {
  TimePoint time;
  std::stop_token stop{};

  static Deadline after(Seconds wait) { return {Clock::now() + wait}; }

  Seconds left() const { return time - Clock::now(); }
  bool passed() const { return left().count() <= 0 || stop.stop_requested(); }

  /// This deadline, or `wait` from now if that is sooner.
  Deadline within(Seconds wait) const {
    return {std::min<TimePoint>(time, Clock::now() + wait), stop};
  }
};

}  // namespace lora::evaluator
