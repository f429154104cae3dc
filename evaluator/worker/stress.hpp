#pragma once

#include "evaluator/protocol.hpp"
#include "evaluator/worker/gate.hpp"

namespace lora::worker {

/// Checks and times `request.rounds` fresh draws of the request's family at each of its sizes.
/// `route` says how the last call of `forward` was served.
std::vector<protocol::Trial> stress(const protocol::Request& request, const Forward& forward,
                                    const std::function<protocol::Route()>& route);

}  // namespace lora::worker
