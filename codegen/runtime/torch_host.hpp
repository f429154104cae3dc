// Memory, streams and library calls, from PyTorch.
#pragma once

#include <ATen/cuda/CUDAContext.h>
#include <ATen/cuda/CUDAEvent.h>
#include <ATen/ops/add.h>
#include <ATen/ops/addmm.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/mm.h>
#include <ATen/ops/mul.h>
#include <ATen/ops/scalar_tensor.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAGuard.h>

#include <map>
#include <string_view>

#include "codegen/runtime/library_order.hpp"
#include "codegen/runtime/plan.hpp"

// An extension is not linked to cuBLAS, but PyTorch's own copy is in reach if it is a shared
// library.
extern "C" __attribute__((weak)) cublasStatus_t cublasGemmEx(  // NOLINT
    cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int, const void*, const void*,
    cudaDataType, int, const void*, cudaDataType, int, const void*, void*, cudaDataType, int,
    cublasComputeType_t, cublasGemmAlgo_t);

namespace lora::runtime {

struct Element {
  at::ScalarType scalar;
  const char* name;
};

/// Of an operator's own tensors.
inline Element element(Type type) {
  return type == Type::kF32   ? Element{at::kFloat, "float32"}
         : type == Type::kF16 ? Element{at::kHalf, "float16"}
                              : Element{at::kBFloat16, "bfloat16"};
}

/// PyTorch keeps a cuBLAS workspace for each stream that it sees, so each thread keeps to a few.
inline at::cuda::CUDAStream side_stream(at::Device device, int index) {
  thread_local std::map<std::pair<c10::DeviceIndex, int>, at::cuda::CUDAStream> streams;
  auto found = streams.find({device.index(), index});
  if (found == streams.end()) {
    found =
        streams
            .try_emplace({device.index(), index}, at::cuda::getStreamFromPool(true, device.index()))
            .first;
  }
  return found->second;
}

/// The products that the plans of one call have computed so far, by name.
using Products = std::map<std::string_view, at::DataPtr>;

/// How one run of a plan differs from the plainest.
struct Setting {
  bool poisoned = false;  ///< Fresh memory is filled with NaNs, so that reading it unwritten shows.
  Products* products = nullptr;  ///< If null, nothing is taken over from another plan.
  int library_rows = 0;          ///< If not zero, the left operands are a sample of this many rows.
  const std::vector<at::Tensor>* expendable = nullptr;  ///< The inputs, if the plan may free them.
};

class TorchHost final : public Host {
 public:
  TorchHost(at::Device device, Type type, const std::vector<double>& scalars, Setting setting)
      : device_(device),
        type_(type),
        scalars_(scalars),
        caller_(at::cuda::getCurrentCUDAStream(device.index())),
        setting_(setting) {}

  TorchHost(const TorchHost&) = delete;
  TorchHost& operator=(const TorchHost&) = delete;

  // The allocator reuses memory in the order of the caller's stream, so that must be the last.
  ~TorchHost() override {
    try {
      if (forked_) TorchHost::wait(0, 1);
    } catch (const c10::Error&) {
      cudaStreamSynchronize(side_stream(device_, 1));
    }
  }

  const at::Tensor& output() const { return output_; }

  Matrix allocate(Type type, int rows, int cols) override {
    const size_t size = size_t{1} * rows * cols * bytes(type);
    return fresh(
        {workspace_.emplace_back(c10::cuda::CUDACachingAllocator::get()->allocate(size)).get(),
         type, rows, cols, cols});
  }

  Matrix allocate_output(int rows, int cols) override {
    output_ = at::empty({rows, cols}, at::device(device_).dtype(element(type_).scalar));
    return fresh({output_.data_ptr(), type_, rows, cols, cols});
  }

  void release(int input) override {
    if (setting_.expendable != nullptr && setting_.expendable->at(input).defined())
      setting_.expendable->at(input).storage().set_data_ptr_noswap({nullptr, device_});
  }

  float scalar(int index) override { return static_cast<float>(scalars_.at(index)); }

  cudaStream_t stream(int index) override { return torch_stream(index); }

  int multiprocessors() override {
    return at::cuda::getDeviceProperties(device_.index())->multiProcessorCount;
  }

  void wait(int waiter, int other) override {
    // Making an event takes as long as using it.
    thread_local std::map<c10::DeviceIndex, at::cuda::CUDAEvent> events;
    at::cuda::CUDAEvent& reached = events[device_.index()];
    reached.record(torch_stream(other));
    reached.block(torch_stream(waiter));
    forked_ = waiter != 0;
  }

  void check(cudaError_t status) override { C10_CUDA_CHECK(status); }

  Order order(const Matrix& lhs, int cols) override {
    return library_order(device_, std::max(lhs.rows, setting_.library_rows), lhs.cols, cols);
  }

  void matmul(int stream, const Matrix& result, const Matrix& lhs, const Matrix& rhs,
              bool accumulate, float gain, const Matrix& row) override {
    const at::cuda::CUDAStreamGuard on_stream(torch_stream(stream));
    at::Tensor out = view(result);
    if (row.data != nullptr) {
      at::addmm_out(out, view(row)[0], view(lhs), view(rhs), 1, gain);
    } else if (lhs.type == result.type) {
      accumulate || gain != 1 ? out.addmm_(view(lhs), view(rhs), accumulate ? 1 : 0, gain)
                              : at::mm_out(out, view(lhs), view(rhs));
    } else if (result.cols % kFastWidth == 0) {
      multiply_pieces(result, lhs, rhs, accumulate, gain);
    } else {
      const at::Tensor padded = at::empty({result.rows, rhs.cols}, out.options());
      multiply_pieces({padded.data_ptr(), Type::kF32, result.rows, rhs.cols, rhs.cols}, lhs, rhs,
                      false, gain);
      const at::Tensor product = padded.narrow(1, 0, result.cols);
      accumulate ? out.add_(product) : out.copy_(product);
    }
  }

  void matmul_once(int stream, const char* name, const Matrix& result, const Matrix& lhs,
                   const Matrix& rhs) override {
    Products* const products = setting_.products;
    if (products != nullptr && products->count(name) > 0) {
      return check(cudaMemcpyAsync(result.data, products->at(name).get(), size_of(result),
                                   cudaMemcpyDeviceToDevice, torch_stream(stream)));
    }
    matmul(stream, result, lhs, rhs, false, 1, {});
    for (at::DataPtr& each : workspace_) {
      if (products != nullptr && each.get() == result.data) (*products)[name] = std::move(each);
    }
  }

  void add(int stream, const Matrix& result, const Matrix& lhs, const Matrix& rhs) override {
    if (rhs.cols == 0) return copy(stream, result, lhs);
    const at::cuda::CUDAStreamGuard on_stream(torch_stream(stream));
    at::Tensor out = view(result);
    at::add_out(out, view(lhs), view(rhs));
  }

  void scale(int stream, const Matrix& result, const Matrix& source, float gain) override {
    const at::cuda::CUDAStreamGuard on_stream(torch_stream(stream));
    at::Tensor out = view(result);
    at::mul_out(out, view(source), at::scalar_tensor(gain, at::kFloat));
  }

  void copy(int stream, const Matrix& to, const Matrix& from) override {
    const at::cuda::CUDAStreamGuard on_stream(torch_stream(stream));
    view(to).copy_(view(from));
  }

 private:
  // cuBLAS runs at a fraction of its rate unless this divides the result's width.
  static constexpr int kFastWidth = 8;

  static size_t size_of(const Matrix& matrix) {
    return size_t{1} * matrix.rows * matrix.cols * bytes(matrix.type);
  }

  Matrix fresh(const Matrix& matrix) {
    if (!setting_.poisoned) return matrix;
    check(cudaMemsetAsync(matrix.data, 0xff, size_of(matrix), caller_));
    caller_.synchronize();  // The second stream may be the next to write it.
    return matrix;
  }

  at::cuda::CUDAStream torch_stream(int index) const {
    return index == 0 ? caller_ : side_stream(device_, index);
  }

  at::Tensor view(const Matrix& matrix) const {
    return at::for_blob(matrix.data, {matrix.rows, matrix.cols})
        .strides({matrix.row_stride, matrix.col_stride})
        .options(at::device(device_).dtype(element(matrix.type).scalar))
        .target_device(device_)
        .make_tensor();
  }

  /// ATen cannot multiply narrow operands into float32 in every release that we serve.
  static void multiply_pieces(const Matrix& result, const Matrix& lhs, const Matrix& rhs,
                              bool accumulate, float gain) {
    cublasStatus_t (*const gemm)(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int,
                                 int, const void*, const void*, cudaDataType, int, const void*,
                                 cudaDataType, int, const void*, void*, cudaDataType, int,
                                 cublasComputeType_t, cublasGemmAlgo_t) = cublasGemmEx;
    TORCH_CHECK(gemm != nullptr, "this PyTorch does not expose cuBLAS");
    const bool is_tf32 = lhs.type == Type::kTf32;
    const cudaDataType type = is_tf32                  ? CUDA_R_32F
                              : lhs.type == Type::kF16 ? CUDA_R_16F
                                                       : CUDA_R_16BF;

    const float kept = accumulate ? 1 : 0;
    // cuBLAS is column-major, so it computes the transpose from the swapped operands.
    const cublasStatus_t status =
        gemm(at::cuda::getCurrentCUDABlasHandle(), CUBLAS_OP_N, CUBLAS_OP_N, result.cols,
             result.rows, lhs.cols, &gain, rhs.data, type, static_cast<int>(rhs.row_stride),
             lhs.data, type, static_cast<int>(lhs.row_stride), &kept, result.data, CUDA_R_32F,
             static_cast<int>(result.row_stride),
             is_tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
    TORCH_CHECK(status == CUBLAS_STATUS_SUCCESS, "cuBLAS failed with status ", status);
  }

  at::Device device_;
  Type type_;
  const std::vector<double>& scalars_;
  at::cuda::CUDAStream caller_;
  Setting setting_;
  bool forked_ = false;
  at::Tensor output_;
  std::vector<at::DataPtr> workspace_;
};

}  // namespace lora::runtime
