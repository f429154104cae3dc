#include "evaluator/timeline.hpp"

#include "ir/dataflow.hpp"
#include "ir/support.hpp"

namespace lora::evaluator {

using namespace ir;

namespace {

// The host's time for each of these.
constexpr double kLaunch = 6e-6;
constexpr double kLibraryProduct = 24e-6;
constexpr double kLibraryCopy = 14e-6;
constexpr double kSecondStream = 4e-6;
constexpr double kGlance = 10e-6;
constexpr double kVerdict = 5e-6;

/// On the GPU, between two kernels.
constexpr double kGap = 2e-6;
constexpr double kDigest = 6e-6;
/// Kernels on two streams compete for the card, so they hide only this much of the shorter.
constexpr double kOverlapShare = 0.3;

double host_seconds(const Op& op) {
  if (std::holds_alternative<Kernel>(op.node)) return kLaunch;
  return std::holds_alternative<Matmul>(op.node) ? kLibraryProduct : kLibraryCopy;
}

}  // namespace

double finish_time(const Program& program, const std::vector<double>& seconds,
                   double survey_seconds) {
  const Dataflow dataflow(program);
  // Behind a glance, the fork to a second stream is hidden.
  double host = program.guard ? kGlance : uses_two_streams(program) ? kSecondStream : 0;
  double gpu = 0;
  double surveyed = 0;
  std::array<double, 2> unshared{};  // Each stream's work that the other has not yet run beside.
  bool admitted = !program.guard;
  for (size_t index = 0; index < program.ops.size(); ++index) {
    const Op& op = program.ops[index];
    if (program.guard && index == (starts_ahead(program) ? 1 : 0)) {
      host = std::max(host, 2 * kGlance) + kLaunch;
      surveyed = gpu = std::max(gpu, host) + survey_seconds;
    }
    if (!admitted && is_main_product(program, op)) {
      host = std::max(host, surveyed + kVerdict);
      admitted = true;
    }
    host += host_seconds(op);

    const auto stream = static_cast<size_t>(op.stream);
    const auto is_on_other = [&](size_t producer) {
      return program.ops[producer].stream != op.stream;
    };
    if (any_of(dataflow.producers(index), is_on_other)) unshared = {};
    const double shared =
        std::min({seconds[index], unshared.at(1 - stream), std::max(0.0, gpu - host)});
    unshared.at(1 - stream) -= shared;
    unshared.at(stream) += seconds[index] - shared;
    gpu = std::max(gpu, host) + kGap + seconds[index] - kOverlapShare * shared;
    if (!surveys_of(op).empty()) {
      host += kLaunch / 2;
      gpu += kDigest / 2;
      surveyed = gpu + kDigest / 2;
    }
  }
  return gpu;
}

}  // namespace lora::evaluator
