#include "evaluator/build_cache.hpp"

namespace lora::evaluator {
namespace {

constexpr size_t kCapacity = 200;

/// It may have been cut short by another caller's deadline.
bool has_failed(const BuildCache::Build& build) {
  try {
    return build.wait_for(Seconds(0)) == std::future_status::ready && build.get() == nullptr;
  } catch (...) {
    return true;
  }
}

}  // namespace

BuildCache::Build BuildCache::start(const std::string& core, const Deadline& deadline) {
  const size_t hash = std::hash<std::string>()(core);
  const std::lock_guard lock(mutex_);
  const auto known = std::find_if(entries_.begin(), entries_.end(), [&](const Entry& each) {
    return each.hash == hash && !has_failed(each.build);
  });
  if (known != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, known);
  } else {
    entries_.push_front({hash, std::async(std::launch::async, [this, core, deadline] {
                           return std::make_shared<Library>(compiler_.compile(core, deadline));
                         })});
  }
  if (entries_.size() > kCapacity) entries_.pop_back();
  return entries_.front().build;
}

}  // namespace lora::evaluator
