#include "transforms/reference.hpp"

#include <numeric>

namespace lora::transforms {

using namespace ir;
using Step = Expression::Step;

namespace {

class ReferenceBuilder {
 public:
  ReferenceBuilder(const Expression& expression, Type type, Type precision)
      : expression_(expression), type_(type), precision_(precision) {}

  void declare_sizes(const std::map<std::string, Range>& known) {
    constexpr int64_t kWidestTile = 256;
    constexpr std::array kNames{"M", "K", "N"};
    size_t count = 0;
    for (const std::string& size : expression_.sizes()) {
      const auto range = known.find(size);
      const int64_t value = range != known.end() && range->second.least == range->second.greatest
                                ? range->second.least
                                : 0;
      if (value > 0 && value <= kThinSize && is_inner(size)) {
        sizes_[size] = value;
        continue;
      }
      const std::string name =
          count < kNames.size() ? kNames.at(count) : fmt::format("N{}", count - 1);
      ++count;
      sizes_[size] = Expr::variable(name, value > 0 ? std::gcd(value, kWidestTile) : 1);
      if (range != known.end()) program_.ranges[name] = range->second;
    }
    if (program_.ranges.size() < count) program_.ranges.clear();
  }

  Program build() && {
    for (const Expression::Input& input : expression_.inputs) declare(input);
    program_.output = "Y";
    value(expression_.steps.back());
    return std::move(program_);
  }

 private:
  bool is_inner(const std::string& size) const {
    return size != Expression::kTokens && !contains(expression_.shape(), size) &&
           any_of(expression_.steps, [&](const Step& step) {
             return step.kind == Step::Kind::kProduct && contains(step.shape, size);
           });
  }

  void declare(const Expression::Input& input) {
    (input.shape.empty() ? program_.scalars : program_.inputs).push_back(input.symbol);
    if (input.shape.empty()) return;
    const bool is_row = input.shape.size() == 1;
    program_.tensors.push_back({.name = input.symbol,
                                .type = type_,
                                .rows = is_row ? 1 : sizes_.at(input.shape.front()),
                                .cols = sizes_.at(input.shape.back()),
                                .repeated = is_row});
  }

  const std::string& symbol(const std::string& input) const {
    return named(expression_.inputs, input, "input").symbol;
  }
  const Step& operand(const Step& step, size_t index = 0) const {
    return expression_.steps[step.operands.at(index)];
  }

  Tensor tensor_of(const Step& step, std::string name) const {
    return {std::move(name), type_, sizes_.at(step.shape.front()), sizes_.at(step.shape.back())};
  }

  /// Adds the operation that `make` gives for the result's name.
  template <class Make>
  std::string compute(const Step& step, const std::string& stem, Make make) {
    std::string name = program_.declare(
        tensor_of(step, &step == &expression_.steps.back() ? program_.output : stem));
    program_.ops.push_back({name, make(name)});
    return name;
  }

  std::string view(const Step& step) {
    const std::string parent = value(operand(step));
    Tensor tensor = tensor_of(step, parent + "t");
    tensor.window = {.parent = parent, .transposed = true};
    tensor.by_columns = true;
    const Tensor* known = find_named(program_.tensors, tensor.name);
    return known != nullptr && *known == tensor ? tensor.name : program_.declare(std::move(tensor));
  }

  std::string value(const Step& step) {
    if (step.kind == Step::Kind::kInput) return symbol(step.input);
    if (step.kind == Step::Kind::kTranspose) return view(step);
    if (step.kind == Step::Kind::kContiguous) {
      const std::string source = value(operand(operand(step)));
      return compute(step, source + "t", [&](const std::string& result) {
        return Transpose{result, source};
      });
    }
    const std::string lhs = value(operand(step));
    if (step.kind == Step::Kind::kScaling) {
      Gain gain{static_cast<float>(step.constant)};
      if (!step.input.empty()) gain.scalars = {symbol(step.input)};
      return compute(step, lhs + "_scaled", [&](const std::string& result) {
        return Scaling{result, lhs, gain};
      });
    }
    const std::string rhs = step.operands.size() > 1 ? value(operand(step, 1)) : symbol(step.input);
    if (step.kind == Step::Kind::kSum)
      return compute(step, lhs + "_sum", [&](const std::string& result) {
        return Add{result, lhs, rhs};
      });
    return compute(step, lhs + rhs, [&](const std::string& result) {
      return Matmul{result,
                    {{lhs, rhs}},
                    precision_,
                    step.input.empty() ? std::nullopt : std::optional(symbol(step.input))};
    });
  }

  const Expression& expression_;
  Type type_, precision_;
  std::map<std::string, Expr> sizes_;
  Program program_;
};

}  // namespace

Program reference_of(const Expression& expression, Type type, Type precision,
                     const std::map<std::string, Range>& known) {
  ReferenceBuilder builder(expression, type, precision);
  builder.declare_sizes(known);
  return std::move(builder).build();
}

}  // namespace lora::transforms
