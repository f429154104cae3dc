#pragma once

#include <memory>

#include "ir/fingerprint.hpp"
#include "transforms/action.hpp"

namespace lora::mcts {

struct Hashed {
  ir::Program program;
  ir::Fingerprint fingerprint;
};

/// What `action` makes of `before`, or null if it is refused.
///
/// Schedules that differ in one kernel go through the same steps on all the others. So the results
/// of recent actions that changed only their own kernel are kept, and not verified or hashed again.
std::shared_ptr<const Hashed> rewrite(const Hashed& before, const transforms::Action& action,
                                      const ir::Target& target);

}  // namespace lora::mcts
