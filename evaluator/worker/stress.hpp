#pragma once

#include "evaluator/protocol.hpp"
#include "evaluator/worker/families.hpp"
#include "evaluator/worker/gate.hpp"

namespace lora::worker {

struct Subject {
  Forward forward, eager;
  std::function<Arguments(int size)> draw;
  std::function<protocol::Route()> route;  ///< How the last call of `forward` was served.
};

/// Checks and times `request.rounds` fresh draws of the request's family at each of its sizes.
std::vector<protocol::Trial> stress(const protocol::Request& request, const Subject& subject);

}  // namespace lora::worker
