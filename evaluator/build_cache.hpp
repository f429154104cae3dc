#pragma once

#include <future>
#include <list>

#include "evaluator/compiler.hpp"

namespace lora::evaluator {

/// The cores compiled last. A good candidate is soon wanted again, to be profiled or confirmed.
class BuildCache {
 public:
  using Build = std::shared_future<std::shared_ptr<Library>>;

  explicit BuildCache(Compiler compiler) : compiler_(std::move(compiler)) {}

  /// Compiles on a thread of its own, unless `core` is at hand. The result may be a Rejection.
  Build start(const std::string& core, const Deadline& deadline);

 private:
  struct Entry {
    size_t hash;
    Build build;
  };

  Compiler compiler_;
  std::mutex mutex_;
  std::list<Entry> entries_;  ///< The last used comes first.
};

}  // namespace lora::evaluator
