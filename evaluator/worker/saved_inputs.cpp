#include "evaluator/worker/saved_inputs.hpp"

#include <ATen/core/class_type.h>
#include <caffe2/serialize/inline_container.h>
#include <torch/csrc/jit/serialization/import_read.h>

#include <filesystem>
#include <fstream>

namespace lora::worker {
namespace {

constexpr int kRank = 16;

/// LibTorch's unpickler builds tensors and containers by itself, and asks about any other name.
/// In PyTorch 2.3 that includes the function that wraps a tensor as a Parameter.
c10::IValue unpickle(const std::string& file) {
  const auto resolve = [](const c10::QualifiedName& name) -> c10::StrongTypePtr {
    if (name.qualifiedName() != "torch._utils._rebuild_parameter")
      throw std::invalid_argument("it holds a " + name.qualifiedName() + ", not a plain tensor");
    return {nullptr, c10::ClassType::create(name, {})};
  };
  const auto wrap = [](const c10::StrongTypePtr& type, const c10::IValue& arguments) {
    auto parameter = c10::ivalue::Object::create(type, 1);
    parameter->setSlot(0, arguments.toTupleRef().elements().at(0));
    return parameter;
  };
  caffe2::serialize::PyTorchStreamReader archive(file);
  const c10::IValue value = torch::jit::readArchiveAndTensors("data", "", "", resolve, wrap,
                                                              at::Device(at::kCPU), archive);
  return value.isObject() ? value.toObjectRef().getSlot(0) : value;
}

/// `rows` is zero for a square matrix of any size.
at::Tensor read_matrix(const std::string& file, int64_t rows, int64_t cols) {
  const auto check = [](bool condition, const auto&... cause) {
    if (!condition) throw std::invalid_argument(c10::str(cause...));
  };
  try {
    check(std::filesystem::is_regular_file(file), "there is no such file");
    check(std::ifstream(file).get() == 'P',
          "it is not an archive of torch.save, as PyTorch has written since 1.6");
    const c10::IValue value = unpickle(file);
    check(value.isTensor(), "it holds a ", value.tagKind(), ", not a tensor");
    const at::Tensor matrix = value.toTensor().detach();
    check(matrix.scalar_type() == at::kFloat, "its dtype must be float32, not ",
          matrix.scalar_type());
    check(matrix.dim() == 2 && matrix.layout() == at::kStrided, "it must be a dense matrix");
    if (rows == 0) rows = cols = matrix.size(0);
    check(matrix.size(0) == rows && matrix.size(1) == cols, "its shape must be [", rows, ", ", cols,
          "], not ", matrix.sizes());
    check(rows <= 1 << 15, "it has more than ", 1 << 15, " rows");
    // The unpickler takes a view's strides and its storage's size on trust.
    const int64_t last =
        matrix.storage_offset() + (rows - 1) * matrix.stride(0) + (cols - 1) * matrix.stride(1);
    check(matrix.storage_offset() >= 0 && matrix.stride(0) >= 0 && matrix.stride(1) >= 0 &&
              static_cast<size_t>(last) < std::filesystem::file_size(file) / sizeof(float),
          "its view lies outside its data");
    return matrix.clone(at::MemoryFormat::Contiguous);
  } catch (const std::exception& error) {
    const std::string cause = error.what();
    throw std::invalid_argument(file + ": " + cause.substr(0, cause.find('\n')));
  }
}

}  // namespace

Inputs read_inputs(const std::string& folder, at::Device device) {
  const at::Tensor w = read_matrix(folder + "/W.pt", 0, 0).to(device);
  const int64_t size = w.size(0);
  return {w, read_matrix(folder + "/X.pt", size, size).to(device),
          read_matrix(folder + "/A.pt", size, kRank).to(device),
          read_matrix(folder + "/B.pt", size, kRank).to(device)};
}

protocol::SavedInputs describe(const Inputs& inputs) {
  const auto rms = [](const at::Tensor& values) {
    return values.to(at::kDouble).square().mean().sqrt().item<double>();
  };
  const auto size = static_cast<double>(inputs.w.size(0));
  const double output = std::sqrt(size) * rms(inputs.x) *
                        std::hypot(rms(inputs.w), std::sqrt(kRank) * rms(inputs.a) * rms(inputs.b));
  return {static_cast<int>(size),
          std::isfinite(output) ? output : std::numeric_limits<float>::max()};
}

}  // namespace lora::worker
