#include "evaluator/worker/stress.hpp"

#include <c10/cuda/CUDACachingAllocator.h>

namespace lora::worker {
namespace {

namespace allocator = c10::cuda::CUDACachingAllocator;

/// The largest error, as a share of its tolerance. Infinite if only one side has a number.
double worst_error(const at::Tensor& actual, const at::Tensor& expected) {
  const at::Tensor same =
      actual.eq(expected).logical_or(actual.isnan().logical_and(expected.isnan()));
  const at::Tensor share =
      actual.sub(expected).abs_().div_(expected.abs().add_(1).mul_(kGateTolerance));
  constexpr double kUnbounded = 1e30;
  return share.nan_to_num_(kUnbounded, kUnbounded).masked_fill_(same, 0).max().item<double>();
}

/// The most memory that one call holds beyond its result, in results.
double extra_matrices(const Forward& forward, const Arguments& inputs) {
  const auto bytes = [] { return allocator::getDeviceStats(0).requested_bytes.front(); };
  allocator::resetPeakStats(0);
  const at::Tensor output = forward(inputs);
  return static_cast<double>(bytes().peak - bytes().current) / static_cast<double>(output.nbytes());
}

protocol::Trial trial_at(int size, const protocol::Request& request, const Family& family,
                         const Subject& subject) {
  const Forward& forward = subject.forward;
  protocol::Trial trial{std::string(family.name)};
  for (int draw = 0; draw < request.rounds; ++draw) {
    const Arguments inputs = subject.draw(size);
    family.alter(Inputs::of(inputs));
    if (draw == 0) {
      trial.first_milliseconds = milliseconds(
          [&](const Arguments& each) {
            trial.first_extra_matrices = extra_matrices(forward, each);
            return at::Tensor();
          },
          inputs);
      trial.extra_matrices = extra_matrices(forward, inputs);
    }
    at::Tensor actual;
    at::Tensor expected;
    trial.eager.push_back(milliseconds(
        [&](const Arguments& each) { return expected = subject.eager(each); }, inputs));
    trial.ours.push_back(
        milliseconds([&](const Arguments& each) { return actual = forward(each); }, inputs));
    trial.routes.push_back(subject.route());
    trial.worst = std::max(trial.worst, worst_error(actual, expected));
  }
  return trial;
}

}  // namespace

std::vector<protocol::Trial> stress(const protocol::Request& request, const Subject& subject) {
  std::vector<Family> families = hard_families();
  families.insert(families.begin(), {"Gaussian", [](const Inputs& /*inputs*/) {}});
  std::vector<protocol::Trial> trials;
  if (request.family >= std::ssize(families)) return trials;
  for (const int size : request.sizes) {
    trials.push_back(
        trial_at(size, request, families[static_cast<size_t>(request.family)], subject));
  }
  return trials;
}

}  // namespace lora::worker
