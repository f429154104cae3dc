#include "evaluator/accuracy_model.hpp"

#include <cmath>

#include "ir/library_order.hpp"
#include "ir/walk.hpp"

namespace lora::evaluator {

using namespace ir;

namespace {

/// The relative error that one tensor-core instruction adds by truncating a full-sized sum.
constexpr double kTruncation = 1.9e-8;
/// What the self-check allows.
constexpr double kMaxError = 7e-6;

/// In a concatenation the small products come first, and truncate only a small sum.
double full_sized_share(const Program& program, const Op& op) {
  const std::vector<std::string> read = reads(op);
  const auto is_part = [&](const Tensor& each) {
    return each.window && each.window->parent == read.front();
  };
  return any_of(program.tensors, is_part) ? 1.0 / 3 : 1;
}

/// How many instructions in a row truncate one running sum.
double truncations(const Program& program, const Op& op, const Bindings& sizes) {
  const auto value = [&](const Expr& size) { return static_cast<double>(size.evaluate(sizes)); };
  double count = 0;
  if (const auto* matmul = std::get_if<Matmul>(&op.node);
      matmul != nullptr && matmul->precision != Type::kF32 && matmul->order.empty()) {
    count = value(program.tensor(matmul->terms.front().lhs).cols) * bytes(matmul->precision) / 32;
  } else if (const auto* kernel = std::get_if<Kernel>(&op.node)) {
    for (const Loop* loop : find_all<Loop>(kernel->body)) {
      const bool promoted = !find_all<Every>(loop->body).empty();
      if (loop->binding != Loop::Binding::kSerial || promoted) continue;
      for (const Mma* mma : find_all<Mma>(loop->body)) {
        if (!mma->instruction->on_tensor_cores() || is_integer(mma->precision)) continue;
        count += value(loop->extent) * mma->depth() * static_cast<double>(mma->products.size()) /
                 mma->instruction->k;
      }
    }
  }
  return count * full_sized_share(program, op);
}

/// Whether a long sum that a later product takes as its operand differs from the library's.
bool changes_an_operand(const Program& program, const Op& op) {
  return has_long_sum(program, op) && !is_main_product(program, op) &&
         (std::holds_alternative<Kernel>(op.node) ||
          program.tensor(reads(op).front()).type != Type::kF32);
}

bool avoids_tensor_cores(const Op& op) {
  const auto* kernel = std::get_if<Kernel>(&op.node);
  return kernel != nullptr && any_of(find_all<Mma>(kernel->body), [](const Mma* mma) {
           return !mma->instruction->on_tensor_cores();
         });
}

}  // namespace

std::optional<std::string> predict_objection(const Program& program,
                                             const transforms::Workload& workload, int size) {
  if (program.narrow()) return std::nullopt;
  if (program.rounds_freely() && !workload.scale.allows_rounding)
    return "the inputs are too large for its rounding errors";
  const bool rounds_operands = workload.mode.precision != Type::kF32;
  if ((rounds_operands || !program.rounds_freely()) &&
      any_of(program.ops, [&](const Op& op) { return changes_an_operand(program, op); })) {
    return "an operand would not have the library's bits";
  }
  if (rounds_operands && !program.guard && any_of(program.ops, avoids_tensor_cores))
    return "it would not give the library's bits";
  if (rounds_operands) return std::nullopt;

  const Bindings sizes = uniform_sizes(program, size);
  const bool has_bf16 =
      any_of(program.tensors, [](const Tensor& each) { return each.type == Type::kBf16; });
  double longest = 0;
  for (const Op& op : program.ops) longest = std::max(longest, truncations(program, op, sizes));
  // Two pieces hold twice a type's precision, which falls short of f32 only for bf16.
  const double pieces = has_fit(program, Fit::kCrossTerms) ? 6.8e-6
                        : has_bf16                         ? 4.4e-6
                        : has_fit(program, Fit::kEachLine) ? 4e-6
                                                           : 0;
  const double error = std::hypot(longest * kTruncation, pieces);
  if (error > kMaxError) return fmt::format("its relative error would be {:.1e}", error);
  return std::nullopt;
}

}  // namespace lora::evaluator
