#pragma once

#include <functional>

#include "mcts/walk.hpp"

namespace lora::mcts {

/// Changes one decision of `start` at a time, and keeps each change that raises `score`, until none
/// does. Later decisions stay as they were where they can, and `choose` makes the others.
Walk climb(const Space& space, Walk start, const std::function<double(const Walk&)>& score,
           const std::function<size_t(const Decision&, const std::vector<size_t>&)>& choose);

}  // namespace lora::mcts
