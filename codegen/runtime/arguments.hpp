#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

namespace lora::runtime {

/// What the operator is called with.
struct Arguments {
  std::vector<at::Tensor> tensors;  ///< A row that is left out is undefined.
  std::vector<double> scalars{};
};

}  // namespace lora::runtime
