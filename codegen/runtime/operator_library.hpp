// The operator in PyTorch's own dispatcher, for the Python package's `load`.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/library.h>

#include "codegen/runtime/dispatcher.hpp"

namespace lora::runtime {
namespace {

/// Defines LORA_LIBRARY::forward. The package gives a gradient to a second operator, `recorded`,
/// and only the calls that need one go there, since it costs a trip through Python.
class OperatorLibrary {
 public:
  OperatorLibrary(Operator op, const std::string& signature) : dispatch_(std::move(op)) {
    self = this;
    for (const char* name : {"forward", "recorded"}) {
      library_.def((name + signature).c_str(), {at::Tag::pt2_compliant_tag});
      implement<run>(name, c10::DispatchKey::CompositeExplicitAutograd);
    }
    implement<record_if_needed>("forward", c10::DispatchKey::Autograd);
  }

 private:
  static constexpr const char* kName = C10_STRINGIZE(LORA_LIBRARY);

  template <void (*kKernel)(const c10::OperatorHandle&, torch::jit::Stack*)>
  void implement(const char* name, c10::DispatchKey key) {
    library_.impl(name, torch::dispatch(key, torch::CppFunction::makeFromBoxedFunction<kKernel>()));
  }

  static void run(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
    const size_t count = op.schema().arguments().size();
    Arguments arguments;
    for (const c10::IValue& each : torch::jit::last(*stack, count)) {
      if (each.isDouble()) {
        arguments.scalars.push_back(each.toDouble());
      } else {
        arguments.tensors.push_back(each.isNone() ? at::Tensor() : each.toTensor());
      }
    }
    torch::jit::drop(*stack, count);
    stack->emplace_back(self->dispatch_(std::move(arguments)).output);
  }

  static void record_if_needed(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
    const auto arguments = torch::jit::last(*stack, op.schema().arguments().size());
    const auto needs_gradient = [](const c10::IValue& each) {
      return each.isTensor() && each.toTensor().requires_grad();
    };
    if (c10::GradMode::is_enabled() &&
        std::any_of(arguments.begin(), arguments.end(), needs_gradient))
      return c10::Dispatcher::singleton()
          .findSchemaOrThrow(c10::str(kName, "::recorded").c_str(), "")
          .callBoxed(stack);
    const at::AutoDispatchBelowADInplaceOrView unrecorded;
    op.callBoxed(stack);
  }

  static inline OperatorLibrary* self = nullptr;
  Dispatcher dispatch_;
  torch::Library library_{torch::Library::DEF, kName, {}, __FILE__, __LINE__};
};

}  // namespace
}  // namespace lora::runtime
