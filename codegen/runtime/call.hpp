// One call of the operator: its checked arguments, and what can be done with them.
#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "codegen/runtime/arguments.hpp"
#include "codegen/runtime/torch_host.hpp"

namespace lora::runtime {

/// The values of the sizes that vary.
using Sizes = std::map<std::string_view, int64_t>;

inline int64_t size_of(const Extent& extent, const Sizes& sizes) {
  return extent.name != nullptr ? sizes.at(extent.name) : extent.fixed;
}

class Call {
 public:
  /// Throws an error that names the argument, if one has the wrong type, device or shape.
  Call(const Operator& op, Arguments arguments) : op_(op), arguments_(std::move(arguments)) {
    matrices_.reserve(op.inputs.size());
    for (size_t i = 0; i < op.inputs.size(); ++i)
      matrices_.push_back(take(op.inputs[i], arguments_.tensors.at(i)));
  }

  at::Device device() const { return arguments_.tensors.front().device(); }
  const Arguments& arguments() const { return arguments_; }
  const std::vector<Matrix>& matrices() const { return matrices_; }
  const Sizes& sizes() const { return sizes_; }

  /// A bit for each input that is left out.
  unsigned absent() const { return absent_; }

  /// Whether the layout is that which plans were made and checked for. In float32 the library's
  /// rounding is part of that, and it picks its kernels by alignment too.
  bool suits_plans() const {
    const uintptr_t alignment = op_.type == Type::kF32 ? 256 : 16;
    return std::all_of(arguments_.tensors.begin(), arguments_.tensors.end(),
                       [&](const at::Tensor& input) {
                         return !input.defined() ||
                                (input.is_contiguous() &&
                                 reinterpret_cast<uintptr_t>(input.data_ptr()) % alignment == 0);
                       });
  }

  bool suits(const Plan& plan) const {
    return std::all_of(sizes_.begin(), sizes_.end(), [&](const auto& size) {
      return size.second >= plan.min_size && size.second <= plan.max_size;
    });
  }

  at::Tensor run(Run steps, Watch* watch = nullptr, Setting setting = {}) const {
    TorchHost host(device(), op_.type, arguments_.scalars, setting);
    const auto rows = static_cast<int>(size_of(op_.output.rows, sizes_));
    const auto cols = static_cast<int>(size_of(op_.output.cols, sizes_));
    if (rows > 0 && cols > 0) {
      steps(host, watch, matrices_.data());
    } else {
      host.allocate_output(rows, cols);
    }
    if (!batch_ || batch_->size() == 1 || !host.output().defined()) return host.output();
    at::DimVector shape = *batch_;
    shape.push_back(cols);
    return host.output().view(shape);
  }

 private:
  Matrix take(const Shape& shape, at::Tensor& input) {
    if (!input.defined() && shape.kind == Shape::Kind::kRow) {
      absent_ |= 1U << matrices_.size();
      return {nullptr, op_.type};
    }
    TORCH_CHECK(input.defined() && input.layout() == at::kStrided, shape.name,
                " must be a dense tensor");
    TORCH_CHECK(input.scalar_type() == element(op_.type).scalar, shape.name, " must have dtype ",
                element(op_.type).name, ", not ", input.scalar_type());
    TORCH_CHECK(input.is_cuda(), shape.name, " must be on a CUDA device, not ", input.device());
    TORCH_CHECK(input.device() == device(), shape.name, " is on the device ", input.device(),
                ", but ", op_.inputs[0].name, " is on ", device());
    bind(shape, input);
    if (input.is_neg()) input = input.resolve_neg();
    const auto rows = static_cast<int>(size_of(shape.rows, sizes_));
    const auto cols = static_cast<int>(input.size(-1));
    if (input.dim() != 2) input = input.contiguous();
    // The stride of a dimension of one element may be anything.
    if (input.is_contiguous()) return {input.data_ptr(), op_.type, rows, cols, cols};
    return {input.data_ptr(), op_.type, rows, cols, input.stride(0), input.stride(1)};
  }

  void bind(const Shape& shape, const at::Tensor& input) {
    const bool is_row = shape.kind == Shape::Kind::kRow;
    const bool is_batch = shape.kind == Shape::Kind::kBatch;
    TORCH_CHECK(is_batch ? input.dim() >= 1 : input.dim() == (is_row ? 1 : 2), shape.name,
                is_row ? " must be a vector" : " must be a matrix", ", but has the shape ",
                input.sizes());
    const at::IntArrayRef leading = input.sizes().slice(0, input.dim() - 1);
    if (is_batch && !batch_) batch_.emplace(leading.begin(), leading.end());
    const auto check = [&](const Extent& extent, int64_t size, const char* lines) {
      if (extent.name != nullptr) sizes_.emplace(extent.name, size);
      TORCH_CHECK(size == size_of(extent, sizes_), shape.name, " must have ",
                  size_of(extent, sizes_), lines, ", but has the shape ", input.sizes());
      TORCH_CHECK(size <= INT32_MAX, shape.name, " has a size above ", INT32_MAX);
    };
    check(shape.rows, c10::multiply_integers(leading), " rows");
    check(shape.cols, input.size(-1), is_row ? " elements" : " columns");
  }

  const Operator& op_;
  Arguments arguments_;
  std::vector<Matrix> matrices_;
  Sizes sizes_;
  std::optional<at::DimVector> batch_;  ///< The leading dimensions of the result.
  unsigned absent_ = 0;
};

}  // namespace lora::runtime
