// One call of the operator: its checked arguments, and what can be done with them.
#pragma once

#include <string_view>

#include "codegen/runtime/torch_host.hpp"

namespace lora::runtime {

using Sizes = std::map<std::string_view, int64_t>;

class Call {
 public:
  /// Throws an error that names the argument, if one has the wrong type, device or shape.
  Call(const Operator& op, std::vector<at::Tensor> inputs) : op_(op), inputs_(std::move(inputs)) {
    for (size_t i = 0; i < inputs_.size(); ++i) {
      const Shape& shape = op.inputs[i];
      at::Tensor& input = inputs_[i];
      TORCH_CHECK(input.defined() && input.layout() == at::kStrided, shape.name,
                  " must be a dense tensor");
      TORCH_CHECK(input.scalar_type() == at::kFloat, shape.name, " must have dtype float32, not ",
                  input.scalar_type());
      TORCH_CHECK(input.is_cuda(), shape.name, " must be on a CUDA device, not ", input.device());
      TORCH_CHECK(input.device() == device(), shape.name, " is on the device ", input.device(),
                  ", but ", op.inputs[0].name, " is on ", device());
      TORCH_CHECK(input.dim() == 2, shape.name, " must be a matrix, but has the shape ",
                  input.sizes());
      bind(shape, input, 0);
      bind(shape, input, 1);
      if (input.is_neg()) input = input.resolve_neg();
      matrices_.push_back(matrix_of(input));
    }
  }

  at::Device device() const { return inputs_.front().device(); }
  const std::vector<at::Tensor>& inputs() const { return inputs_; }
  const std::vector<Matrix>& matrices() const { return matrices_; }
  const Sizes& sizes() const { return sizes_; }

  /// Whether the sizes and the layout are those that plans were made and checked for. The library
  /// picks its kernels, and so its rounding, by alignment too.
  bool suits_plans() const {
    for (const auto& [name, size] : sizes_) {
      if (size < op_.min_size || size > op_.max_size) return false;
    }
    return std::all_of(inputs_.begin(), inputs_.end(), [](const at::Tensor& input) {
      return input.is_contiguous() && reinterpret_cast<uintptr_t>(input.data_ptr()) % 256 == 0;
    });
  }

  at::Tensor run(Run steps, Watch* watch = nullptr, Memory memory = {}) const {
    TorchHost host(device(), memory);
    const auto rows = static_cast<int>(size(op_.output.rows));
    const auto cols = static_cast<int>(size(op_.output.cols));
    if (rows > 0 && cols > 0) {
      steps(host, watch, matrices_.data());
    } else {
      host.allocate_output(rows, cols);
    }
    return host.output();
  }

 private:
  int64_t size(const Extent& extent) const {
    return extent.name != nullptr ? sizes_.at(extent.name) : extent.fixed;
  }

  void bind(const Shape& shape, const at::Tensor& input, int dimension) {
    const Extent& extent = dimension == 0 ? shape.rows : shape.cols;
    if (extent.name != nullptr) sizes_.emplace(extent.name, input.size(dimension));
    TORCH_CHECK(input.size(dimension) == size(extent), shape.name, " must have ", size(extent),
                dimension == 0 ? " rows" : " columns", ", but has the shape ", input.sizes());
    TORCH_CHECK(size(extent) <= INT32_MAX, shape.name, " has a size above ", INT32_MAX);
  }

  const Operator& op_;
  std::vector<at::Tensor> inputs_;
  std::vector<Matrix> matrices_;
  Sizes sizes_;
};

}  // namespace lora::runtime
