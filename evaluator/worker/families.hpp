// Inputs to check and time with.
#pragma once

#include <ATen/core/Tensor.h>

#include <string_view>
#include <vector>

namespace lora::worker {

struct Inputs {
  at::Tensor w, x, a, b;

  std::vector<at::Tensor> list() const { return {w, x, a, b}; }
};

Inputs unit_variance(int size);

/// Weights scaled by their fan-in. W is `gain` times larger than that.
Inputs fan_in_scaled(int size, double gain = 1);

/// A change to Gaussian inputs that breaks some assumption of a fast plan.
struct Family {
  std::string_view name;
  void (*alter)(Inputs& inputs);
};

const std::vector<Family>& hard_families();

}  // namespace lora::worker
