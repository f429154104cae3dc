// Memory, streams and library calls, from PyTorch.
#pragma once

#include <ATen/ATen.h>
#include <ATen/cuda/CUDAContext.h>
#include <ATen/cuda/CUDAEvent.h>
#include <c10/cuda/CUDAGuard.h>

#include <functional>
#include <map>

#include "codegen/runtime/plan.hpp"

// An extension is not linked to cuBLAS, but PyTorch's own copy is in reach if it is a shared
// library.
extern "C" __attribute__((weak)) cublasStatus_t cublasGemmEx(  // NOLINT
    cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int, const void*, const void*,
    cudaDataType, int, const void*, cudaDataType, int, const void*, void*, cudaDataType, int,
    cublasComputeType_t, cublasGemmAlgo_t);

namespace lora::runtime {

inline Matrix matrix_of(const at::Tensor& tensor, Type type = Type::kF32) {
  return {tensor.data_ptr(),
          type,
          static_cast<int>(tensor.size(0)),
          static_cast<int>(tensor.size(1)),
          tensor.stride(0),
          tensor.stride(1)};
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

class TorchHost final : public Host {
 public:
  /// With `poison`, fresh memory is filled with NaNs, so that reading it unwritten shows.
  TorchHost(at::Device device, bool poison, std::function<bool()> verdict)
      : device_(device),
        caller_(at::cuda::getCurrentCUDAStream(device.index())),
        poison_(poison),
        verdict_(std::move(verdict)) {}

  TorchHost(const TorchHost&) = delete;
  TorchHost& operator=(const TorchHost&) = delete;

  // The allocator reuses memory in the order of the caller's stream, so that must be the last.
  ~TorchHost() override {
    if (forked_) cudaStreamSynchronize(torch_stream(1));
  }

  at::Tensor allocate_tensor(Type type, int64_t rows, int64_t cols) {
    const at::ScalarType scalar = bytes(type) == 2 ? at::kHalf : at::kFloat;
    at::Tensor tensor = at::empty({rows, cols}, at::device(device_).dtype(scalar));
    if (poison_) check(cudaMemsetAsync(tensor.data_ptr(), 0xff, tensor.nbytes(), caller_));
    return tensor;
  }

  Matrix allocate(Type type, int rows, int cols) override {
    return matrix_of(workspace_.emplace_back(allocate_tensor(type, rows, cols)), type);
  }

  cudaStream_t stream(int index) override { return torch_stream(index); }

  int multiprocessors() override {
    return at::cuda::getDeviceProperties(device_.index())->multiProcessorCount;
  }

  void wait(int waiter, int other) override {
    at::cuda::CUDAEvent reached;
    reached.record(torch_stream(other));
    reached.block(torch_stream(waiter));
    forked_ = waiter != 0;
  }

  void check(cudaError_t status) override { C10_CUDA_CHECK(status); }
  bool admitted() override { return !verdict_ || verdict_(); }

  void matmul(int stream, const Matrix& result, const Matrix& lhs, const Matrix& rhs,
              bool accumulate) override {
    const at::cuda::CUDAStreamGuard on_stream(torch_stream(stream));
    at::Tensor out = view(result);
    if (lhs.type == Type::kF32) {
      accumulate ? out.addmm_(view(lhs), view(rhs)) : at::mm_out(out, view(lhs), view(rhs));
    } else if (result.cols % kFastWidth == 0) {
      multiply_pieces(result, lhs, rhs, accumulate);
    } else {
      const at::Tensor padded = at::empty({result.rows, rhs.cols}, out.options());
      multiply_pieces(matrix_of(padded), lhs, rhs, false);
      const at::Tensor product = padded.narrow(1, 0, result.cols);
      accumulate ? out.add_(product) : out.copy_(product);
    }
  }

  void add(int stream, const Matrix& result, const Matrix& lhs, const Matrix& rhs) override {
    const at::cuda::CUDAStreamGuard on_stream(torch_stream(stream));
    at::Tensor out = view(result);
    at::add_out(out, view(lhs), view(rhs));
  }

  void copy(int stream, const Matrix& to, const Matrix& from) override {
    const at::cuda::CUDAStreamGuard on_stream(torch_stream(stream));
    view(to).copy_(view(from));
  }

 private:
  // cuBLAS runs at a fraction of its rate unless this divides the result's width.
  static constexpr int kFastWidth = 8;

  at::cuda::CUDAStream torch_stream(int index) const {
    return index == 0 ? caller_ : side_stream(device_, index);
  }

  at::Tensor view(const Matrix& matrix) const {
    return at::for_blob(matrix.data, {matrix.rows, matrix.cols})
        .strides({matrix.row_stride, matrix.col_stride})
        .options(at::device(device_).dtype(at::kFloat))
        .target_device(device_)
        .make_tensor();
  }

  /// ATen cannot multiply narrow operands into float32 in every release that we serve.
  static void multiply_pieces(const Matrix& result, const Matrix& lhs, const Matrix& rhs,
                              bool accumulate) {
    cublasStatus_t (*const gemm)(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int,
                                 int, const void*, const void*, cudaDataType, int, const void*,
                                 cudaDataType, int, const void*, void*, cudaDataType, int,
                                 cublasComputeType_t, cublasGemmAlgo_t) = cublasGemmEx;
    TORCH_CHECK(gemm != nullptr, "this PyTorch does not expose cuBLAS");
    const bool is_tf32 = lhs.type == Type::kTf32;
    const cudaDataType type = is_tf32                  ? CUDA_R_32F
                              : lhs.type == Type::kF16 ? CUDA_R_16F
                                                       : CUDA_R_16BF;
    const float one = 1;
    const float kept = accumulate ? 1 : 0;
    // cuBLAS is column-major, so it computes the transpose from the swapped operands.
    const cublasStatus_t status =
        gemm(at::cuda::getCurrentCUDABlasHandle(), CUBLAS_OP_N, CUBLAS_OP_N, result.cols,
             result.rows, lhs.cols, &one, rhs.data, type, static_cast<int>(rhs.row_stride),
             lhs.data, type, static_cast<int>(lhs.row_stride), &kept, result.data, CUDA_R_32F,
             static_cast<int>(result.row_stride),
             is_tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
    TORCH_CHECK(status == CUBLAS_STATUS_SUCCESS, "cuBLAS failed with status ", status);
  }

  at::Device device_;
  at::cuda::CUDAStream caller_;
  bool poison_;
  std::function<bool()> verdict_;
  bool forked_ = false;
  std::vector<at::Tensor> workspace_;
};

}  // namespace lora::runtime
