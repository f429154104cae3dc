#pragma once

#include <atomic>
#include <future>
#include <vector>

namespace lora::evaluator {

/// Calls `work` with each index below `count`, on `jobs` threads. Throws what any call threw.
template <class Work>
void for_each_in_parallel(size_t count, int jobs, const Work& work) {
  std::atomic<size_t> next = 0;
  std::vector<std::future<void>> threads(static_cast<size_t>(jobs));
  for (std::future<void>& thread : threads) {
    thread = std::async(std::launch::async, [&] {
      for (size_t index = next++; index < count; index = next++) work(index);
    });
  }
  for (std::future<void>& thread : threads) thread.get();
}

}  // namespace lora::evaluator
