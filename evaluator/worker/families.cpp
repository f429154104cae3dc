#include "evaluator/worker/families.hpp"

#include <ATen/ops/randn.h>

#include <cmath>
#include <limits>

namespace lora::worker {
namespace {

constexpr int kRank = 16;

void scale_all(const Inputs& inputs, double factor) {
  for (const at::Tensor& each : inputs.list()) each.mul_(factor);
}

double fan_in(const Inputs& inputs) { return std::sqrt(inputs.w.size(1)); }

/// Makes the sums of some rows of W climb for half their length, then fall back.
void rise_and_fall(const Inputs& inputs, const at::Tensor& rows, double slope) {
  const int64_t half = rows.size(1) / 2;
  rows.narrow(1, 0, half).add_(slope / fan_in(inputs));
  rows.narrow(1, half, half).sub_(slope / fan_in(inputs));
  inputs.x.add_(slope);
}

}  // namespace

Inputs unit_variance(int size) {
  const auto draw = [&](int cols) { return at::randn({size, cols}, at::kCUDA); };
  return {draw(size), draw(size), draw(kRank), draw(kRank)};
}

Inputs fan_in_scaled(int size, double gain) {
  Inputs inputs = unit_variance(size);
  inputs.w.mul_(gain / fan_in(inputs));
  inputs.a.div_(std::sqrt(kRank));
  inputs.b.div_(fan_in(inputs));
  return inputs;
}

const std::vector<Family>& hard_families() {
  static const std::vector<Family> all{
      {"twice as large", [](Inputs& in) { in.x.mul_(2); }},
      {"three times as large", [](Inputs& in) { in.x.mul_(3); }},
      {"six times as large", [](Inputs& in) { in.x.mul_(6); }},
      {"huge", [](Inputs& in) { scale_all(in, 1e8); }},
      {"tiny", [](Inputs& in) { scale_all(in, 1e-5); }},
      {"unbalanced",
       [](Inputs& in) {
         in.w.mul_(1e-6);
         in.b.mul_(1e-6);
         in.x.mul_(1e6);
       }},
      {"positive",
       [](Inputs& in) {
         for (const at::Tensor& each : in.list()) each.abs_();
       }},
      {"rectified", [](Inputs& in) { in.x.relu_(); }},
      {"signs",
       [](Inputs& in) {
         in.w.sign_().mul_(0.9 / fan_in(in));
         in.x.sign_().mul_(0.7);
       }},
      {"constant",
       [](Inputs& in) {
         in.w.fill_(0.01);
         in.x.fill_(0.3);
       }},
      {"gently cancelling", [](Inputs& in) { rise_and_fall(in, in.w, 0.2); }},
      {"one cancelling row", [](Inputs& in) { rise_and_fall(in, in.w.narrow(0, 77, 1), 0.9); }},
      {"one large row", [](Inputs& in) { in.w[123].mul_(100); }},
      {"one large column", [](Inputs& in) { in.x.select(1, 45).mul_(100); }},
      {"one large channel",
       [](Inputs& in) {
         in.w.select(1, 9).mul_(40);
         in.x[9].mul_(40);
       }},
      {"low rank",
       [](Inputs& in) { in.x.add_(in.b.mm(in.x.narrow(0, 0, kRank)), fan_in(in) / 8); }},
      {"zero adapter", [](Inputs& in) { in.b.zero_(); }},
      {"one NaN",
       [](Inputs& in) { in.w[200][100].fill_(std::numeric_limits<double>::quiet_NaN()); }},
      {"one infinity",
       [](Inputs& in) { in.x[100][200].fill_(std::numeric_limits<double>::infinity()); }},
  };
  return all;
}

}  // namespace lora::worker
