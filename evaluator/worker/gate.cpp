#include "evaluator/worker/gate.hpp"

#include <ATen/cuda/CUDAEvent.h>

#include <limits>
#include <nlohmann/json.hpp>

namespace lora::worker {
namespace {

constexpr double kMaxRelativeError = 1e-5;
/// Where the reference is itself less accurate than that, a result may be this many times worse.
constexpr double kMaxErrorRatio = 1.5;

/// A 16-bit result may be this many times less accurate than eager's.
constexpr double kMaxNarrowErrorRatio = 1.1;
/// That ratio is noise on fewer outputs, so small results are pooled over several draws.
constexpr int64_t kPooledOutputs = 4096;
constexpr int kPooledDraws = 64;
/// Few outputs, or a rounding that they share, can still make it too high by chance. It is then
/// judged once more, on a pool this many times as large.
constexpr int kSecondPool = 32;

Arguments copy_as(Arguments inputs, at::ScalarType type) {
  for (at::Tensor& tensor : inputs.tensors) {
    if (tensor.defined()) tensor = tensor.to(type, false, true);
  }
  return inputs;
}

bool same_bits(const Arguments& some, const Arguments& others) {
  return std::equal(some.tensors.begin(), some.tensors.end(), others.tensors.begin(),
                    [](const at::Tensor& a, const at::Tensor& b) {
                      const at::ScalarType bits =
                          a.defined() && a.element_size() == 2 ? at::kShort : at::kInt;
                      return !a.defined() || a.view(bits).equal(b.view(bits));
                    });
}

double finite_norm(const at::Tensor& values) {
  return values.nan_to_num(0, 0, 0).norm().item<double>();
}

/// Empty if the call changes its inputs.
at::Tensor call_checked(const Forward& forward, const Arguments& inputs) {
  const Arguments original = copy_as(inputs, inputs.tensors.front().scalar_type());
  // The allocator hands this memory out next, so an output that is skipped shows.
  forward(inputs).fill_(std::numeric_limits<double>::quiet_NaN());
  const at::Tensor actual = forward(inputs);
  return same_bits(inputs, original) ? actual : at::Tensor();
}

std::string find_float_fault(const at::Tensor& actual, const Forward& eager,
                             const Arguments& inputs, bool precise) {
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

/// The index of a step's input among the tensors or among the scalars, or -1 if it has none.
int place_of(const nlohmann::json& inputs, const nlohmann::json& input) {
  if (input.is_null()) return -1;
  const auto own = inputs.begin() + input.get<int>();
  return static_cast<int>(std::count_if(inputs.begin(), own, [&](const nlohmann::json& earlier) {
    return earlier.at("shape").empty() == own->at("shape").empty();
  }));
}

/// Closures rather than a walk over the JSON, which would be timed with it.
Forward compile(const nlohmann::json& description, const nlohmann::json& step) {
  std::vector<Forward> operands;
  for (const size_t index : step.at("operands"))
    operands.push_back(compile(description, description.at("steps").at(index)));
  const int place = place_of(description.at("inputs"), step.at("input"));
  const auto tensor = [place](const Arguments& in) {
    return place < 0 ? at::Tensor() : in.tensors.at(static_cast<size_t>(place));
  };
  const std::string kind = step.at("kind");
  if (kind == "input") return tensor;

  const Forward lhs = operands.front();
  const Forward rhs = operands.size() > 1 ? operands.back() : tensor;
  if (kind == "transpose") return [=](const Arguments& in) { return lhs(in).t(); };
  if (kind == "contiguous") return [=](const Arguments& in) { return lhs(in).contiguous(); };
  if (kind == "scaling") {
    return [=, constant = step.at("constant").get<double>()](const Arguments& in) {
      return lhs(in).mul(place < 0 ? constant
                                   : constant * in.scalars.at(static_cast<size_t>(place)));
    };
  }
  return [=, is_sum = kind == "sum"](const Arguments& in) {
    const at::Tensor left = lhs(in);
    const at::Tensor right = rhs(in);
    if (is_sum) return right.defined() ? left.add(right) : left;
    const at::Tensor row = tensor(in);
    return row.defined() ? row.addmm(left, right) : left.mm(right);
  };
}

}  // namespace

Forward eager_of(const std::string& description) {
  const nlohmann::json json = nlohmann::json::parse(description);
  return compile(json, json.at("steps").back());
}

std::string find_fault(const Forward& forward, const Forward& eager, const Draw& draw,
                       bool precise) {
  double ours = 0;
  double theirs = 0;
  int64_t outputs = 0;
  int draws = 0;
  for (const int pool : {1, kSecondPool}) {
    for (; draws < pool * kPooledDraws && outputs < pool * kPooledOutputs; ++draws) {
      const Arguments inputs = draw();
      const at::Tensor actual = call_checked(forward, inputs);
      if (!actual.defined()) return "it changes its inputs";
      if (actual.scalar_type() == at::kFloat)
        return find_float_fault(actual, eager, inputs, precise);
      const at::Tensor exact = eager(copy_as(inputs, at::kDouble));
      ours = std::hypot(ours, exact.sub(actual).norm().item<double>());
      theirs = std::hypot(theirs, exact.sub(eager(inputs)).norm().item<double>());
      outputs += actual.numel();
    }
    // Where eager itself overflows there is nothing to compare.
    if (ours <= kMaxNarrowErrorRatio * theirs || !std::isfinite(theirs)) return "";
  }
  return c10::str("its error against float64 is ", ours / theirs, " times eager's");
}

double milliseconds(const Forward& forward, const Arguments& inputs) {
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
