#pragma once

#include "evaluator/protocol.hpp"
#include "evaluator/worker/families.hpp"

namespace lora::worker {

/// Reads W.pt, X.pt, A.pt and B.pt, as `torch.save` writes them, into contiguous tensors. It runs
/// no code from them. Throws a std::invalid_argument that names the file and the cause.
Inputs read_inputs(const std::string& folder, at::Device device);

protocol::SavedInputs describe(const Inputs& inputs);

}  // namespace lora::worker
