#include "evaluator/worker/gate.hpp"

#include <ATen/cuda/CUDAEvent.h>

#include <limits>

namespace lora::worker {
namespace {

constexpr double kMaxRelativeError = 1e-5;
/// Where the reference is itself less accurate than that, a result may be this many times worse.
constexpr double kMaxErrorRatio = 1.5;

Inputs copy_as(const Inputs& inputs, at::ScalarType type) {
  const auto copy = [&](const at::Tensor& tensor) { return tensor.to(type, false, true); };
  return {copy(inputs.w), copy(inputs.x), copy(inputs.a), copy(inputs.b)};
}

bool same_bits(const Inputs& some, const Inputs& others) {
  const std::vector<at::Tensor> first = some.list();
  const std::vector<at::Tensor> second = others.list();
  return std::equal(first.begin(), first.end(), second.begin(),
                    [](const at::Tensor& a, const at::Tensor& b) {
                      return a.view(at::kInt).equal(b.view(at::kInt));
                    });
}

double finite_norm(const at::Tensor& values) {
  return values.nan_to_num(0, 0, 0).norm().item<double>();
}

}  // namespace

at::Tensor eager(const Inputs& inputs) {
  const auto& [w, x, a, b] = inputs;
  const at::Tensor main = w.mm(x);
  return main.add(a.mm(b.t().contiguous().mm(x)));
}

std::string find_fault(const Forward& forward, const Inputs& inputs, bool precise) {
  const Inputs original = copy_as(inputs, at::kFloat);
  // The allocator hands this memory out next, so an output that is skipped shows.
  forward(inputs).fill_(std::numeric_limits<double>::quiet_NaN());
  const at::Tensor actual = forward(inputs);
  if (!same_bits(inputs, original)) return "it changes its inputs";

  const at::Tensor expected = eager(inputs);
  const auto outside = actual.isclose(expected, kGateTolerance, kGateTolerance, true)
                           .logical_not()
                           .sum()
                           .item<int64_t>();
  if (outside > 0) return std::to_string(outside) + " outputs are outside the tolerance";
  if (!precise || actual.equal(expected)) return "";

  const at::Tensor exact = eager(copy_as(inputs, at::kDouble));
  const double error = finite_norm(exact.sub(actual));
  if (error <= kMaxRelativeError * finite_norm(exact) ||
      error <= kMaxErrorRatio * finite_norm(exact.sub(expected))) {
    return "";
  }
  return c10::str("its relative error against float64 is ", error / finite_norm(exact));
}

double milliseconds(const Forward& forward, const Inputs& inputs) {
  at::cuda::CUDAEvent start(cudaEventDefault);
  at::cuda::CUDAEvent end(cudaEventDefault);
  at::cuda::getCurrentCUDAStream().synchronize();
  start.record();
  forward(inputs);
  end.record();
  end.synchronize();
  return start.elapsed_time(end);
}

}  // namespace lora::worker
