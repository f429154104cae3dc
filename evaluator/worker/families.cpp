#include "evaluator/worker/families.hpp"

#include <ATen/ops/randn.h>
#include <ATen/ops/randn_like.h>

#include <cmath>
#include <limits>

namespace lora::worker {
namespace {

void scale_all(const Inputs& inputs, double factor) {
  for (const at::Tensor& each : inputs.list()) each.mul_(factor);
}

double rms(const at::Tensor& values) { return values.std().item<double>(); }

/// Rounds to a few multiples of a step that is not a power of two.
void quantize(const at::Tensor& values) {
  const double step = 0.7 * rms(values);
  values.div_(step).round_().mul_(step);
}

void repeat_rows(const at::Tensor& values, int64_t period) {
  values.copy_(values.narrow(0, 0, period)
                   .repeat({values.size(0) / period + 1, 1})
                   .narrow(0, 0, values.size(0)));
}

/// Makes each odd row `sign` times the one before.
void pair_rows(const at::Tensor& values, double sign) {
  const int64_t end = values.size(0) / 2 * 2;
  values.slice(0, 1, end, 2).copy_(values.slice(0, 0, end, 2).mul(sign));
}

/// A column of factors around one, spread evenly over so many decades.
at::Tensor scales(int64_t count, double decades) {
  return at::randn({count, 1}, at::kCUDA)
      .uniform_(-decades / 2, decades / 2)
      .mul_(std::log(10))
      .exp_();
}

/// Makes the sums of some rows of W climb for half their length, then fall back.
void rise_and_fall(const Inputs& inputs, const at::Tensor& rows, double slope) {
  const int64_t half = rows.size(1) / 2;
  const double step = slope * rms(inputs.w);
  rows.narrow(1, 0, half).add_(step);
  rows.narrow(1, half, half).sub_(step);
  inputs.x.add_(slope);
}

}  // namespace

const std::vector<Family>& hard_families() {
  static const std::vector<Family> all{
      {"twice as large", [](const Inputs& in) { in.x.mul_(2); }},
      {"three times as large", [](const Inputs& in) { in.x.mul_(3); }},
      {"six times as large", [](const Inputs& in) { in.x.mul_(6); }},
      {"huge", [](const Inputs& in) { scale_all(in, 1e8); }},
      {"tiny", [](const Inputs& in) { scale_all(in, 1e-5); }},
      {"unbalanced",
       [](const Inputs& in) {
         in.w.mul_(1e-6);
         in.b.mul_(1e-6);
         in.x.mul_(1e6);
       }},
      {"positive",
       [](const Inputs& in) {
         for (const at::Tensor& each : in.list()) each.abs_();
       }},
      {"rectified", [](const Inputs& in) { in.x.relu_(); }},
      {"signs",
       [](const Inputs& in) {
         const double step = 0.9 * rms(in.w);
         in.w.sign_().mul_(step);
         in.x.sign_().mul_(0.7);
       }},
      {"constant",
       [](const Inputs& in) {
         in.w.fill_(0.01);
         in.x.fill_(0.3);
       }},
      {"gently cancelling", [](const Inputs& in) { rise_and_fall(in, in.w, 0.2); }},
      {"one cancelling row",
       [](const Inputs& in) { rise_and_fall(in, in.w.narrow(0, 77, 1), 0.9); }},
      {"one large row", [](const Inputs& in) { in.w[123].mul_(100); }},
      {"one large column", [](const Inputs& in) { in.x.select(1, 45).mul_(100); }},
      {"one large channel",
       [](const Inputs& in) {
         in.w.select(1, 9).mul_(40);
         in.x[9].mul_(40);
       }},
      {"low rank",
       [](const Inputs& in) {
         in.x.add_(in.b.mm(in.x.narrow(0, 0, in.b.size(1))), 1 / (8 * rms(in.b)));
       }},
      {"zero adapter", [](const Inputs& in) { in.b.zero_(); }},
      {"uniform",
       [](const Inputs& in) {
         for (const at::Tensor& each : in.list()) {
           const double limit = std::sqrt(3) * rms(each);
           each.uniform_(-limit, limit);
         }
       }},
      {"heavy tails",
       [](const Inputs& in) {
         in.w.mul_(at::randn_like(in.w));
         in.x.mul_(at::randn_like(in.x));
       }},
      {"sparse", [](const Inputs& in) { in.x.masked_fill_(in.x.abs().lt(2), 0); }},
      {"few levels",
       [](const Inputs& in) {
         quantize(in.w);
         quantize(in.x);
       }},
      {"few levels, one sign",
       [](const Inputs& in) {
         quantize(in.w);
         quantize(in.x.abs_());
       }},
      {"bf16 values",
       [](const Inputs& in) {
         for (const at::Tensor& each : in.list()) each.copy_(each.to(at::kBFloat16));
       }},
      {"periodic",
       [](const Inputs& in) {
         repeat_rows(in.w.t(), 7);
         repeat_rows(in.x, 7);
       }},
      {"repeated rows", [](const Inputs& in) { repeat_rows(in.w, 3); }},
      {"cancelling pairs",
       [](const Inputs& in) {
         pair_rows(in.w.t(), 1);
         pair_rows(in.x, -1);
         in.x.add_(at::randn_like(in.x), 0.01);
       }},
      {"one row of pairs",
       [](const Inputs& in) {
         pair_rows(in.x, 1);
         const at::Tensor pairs = at::randn_like(in.w[0]).mul_(80 * rms(in.w));
         pair_rows(pairs, -1);
         in.w[77].add_(pairs);
       }},
      {"rows of many scales", [](const Inputs& in) { in.w.mul_(scales(in.w.size(0), 2)); }},
      {"columns of many scales", [](const Inputs& in) { in.x.mul_(scales(in.x.size(1), 6).t()); }},
      {"channels of many scales",
       [](const Inputs& in) {
         const at::Tensor each = scales(in.x.size(0), 3);
         in.x.mul_(each);
         in.w.div_(each.t());
       }},
      {"small W, large X",
       [](const Inputs& in) {
         in.w.div_(64);
         in.b.div_(64);
         in.x.mul_(50);
       }},
      {"one NaN",
       [](const Inputs& in) { in.w[200][100].fill_(std::numeric_limits<double>::quiet_NaN()); }},
      {"one infinity",
       [](const Inputs& in) { in.x[100][200].fill_(std::numeric_limits<double>::infinity()); }},
  };
  return all;
}

}  // namespace lora::worker
