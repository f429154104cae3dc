#pragma once

#include "mcts/walk.hpp"

namespace lora::mcts {

using Score = std::function<double(const Walk&)>;

/// Changes one decision of `start` at a time, and keeps each change that raises `score`, until none
/// does. Later decisions stay as they were where they can, and `choose` makes the others.
Walk climb(Walk start, const Score& score, const Chooser& choose);

}  // namespace lora::mcts
