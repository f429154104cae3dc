// Inputs of the course's layout that test the guard.
#pragma once

#include <string_view>

#include "codegen/runtime/arguments.hpp"

namespace lora::worker {

using runtime::Arguments;

/// The same tensors, by name.
struct Inputs {
  at::Tensor w, x, a, b;

  static Inputs of(const Arguments& arguments) {
    const std::vector<at::Tensor>& all = arguments.tensors;
    return {all.at(0), all.at(1), all.at(2), all.at(3)};
  }
  std::vector<at::Tensor> list() const { return {w, x, a, b}; }
};

/// A change to Gaussian inputs, in place, that breaks some assumption of a fast plan.
struct Family {
  std::string_view name;
  void (*alter)(const Inputs& inputs);
};

const std::vector<Family>& hard_families();

}  // namespace lora::worker
