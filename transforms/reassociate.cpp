#include "transforms/reassociate.hpp"

#include "ir/dataflow.hpp"
#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

namespace {

using Leaves = std::array<std::string, 3>;

const Matmul::Term* plain_product(const Op* op) {
  const auto* matmul = unlowered<Matmul>(op);
  const bool plain = matmul != nullptr && matmul->terms.size() == 1 && !matmul->addend &&
                     matmul->precision == Type::kF32 && matmul->plain() && !matmul->weighted();
  return plain ? &matmul->terms.front() : nullptr;
}

const Matmul::Term* inner_product(const Program& program, const std::string& tensor) {
  return plain_product(absorbable_producer(program, tensor));
}

std::optional<Leaves> match_right(const Program& program, const Op& op) {
  const auto* outer = plain_product(&op);
  const auto* inner = outer != nullptr ? inner_product(program, outer->rhs) : nullptr;
  if (inner == nullptr) return std::nullopt;
  return Leaves{outer->lhs, inner->lhs, inner->rhs};
}

std::optional<Leaves> match_left(const Program& program, const Op& op) {
  const auto* outer = plain_product(&op);
  const auto* inner = outer != nullptr ? inner_product(program, outer->lhs) : nullptr;
  if (inner == nullptr) return std::nullopt;
  return Leaves{inner->lhs, inner->rhs, outer->rhs};
}

std::optional<Leaves> match_distributed(const Program& program, const Op& op) {
  const auto* sum = unlowered<Add>(&op);
  if (sum == nullptr) return std::nullopt;
  const auto* first = inner_product(program, sum->lhs);
  const auto* second = inner_product(program, sum->rhs);
  if (first == nullptr || second == nullptr || first->rhs != second->rhs) return std::nullopt;
  return Leaves{first->lhs, second->lhs, first->rhs};
}

std::optional<Leaves> match_factored(const Program& program, const Op& op) {
  const auto* outer = plain_product(&op);
  if (outer == nullptr) return std::nullopt;
  const auto* sum = unlowered<Add>(absorbable_producer(program, outer->lhs));
  if (sum == nullptr) return std::nullopt;
  return Leaves{sum->lhs, sum->rhs, outer->rhs};
}

/// Rebuilds one operation, and puts the inner ones that it needs before it.
class Builder {
 public:
  Builder(Program& program, std::string op) : program_(program), op_(std::move(op)) {}

  std::string product(const std::string& lhs, const std::string& rhs) {
    std::string result = declare(lhs + rhs, lhs, rhs);
    insert_before(program_, op_, {result, Matmul{result, {{lhs, rhs}}}});
    return result;
  }

  std::string sum(const std::string& lhs, const std::string& rhs) {
    std::string result = declare(lhs + "_sum", lhs, rhs);
    insert_before(program_, op_, {result, Add{result, lhs, rhs}});
    return result;
  }

  void finish_product(const std::string& lhs, const std::string& rhs) {
    program_.op(op_).node = Matmul{op_, {{lhs, rhs}}};
  }

  void finish_sum(const std::string& lhs, const std::string& rhs) {
    program_.op(op_).node = Add{op_, lhs, rhs};
  }

 private:
  std::string declare(const std::string& name, const std::string& lhs, const std::string& rhs) {
    return program_.declare(
        {name, Type::kF32, program_.tensor(lhs).rows, program_.tensor(rhs).cols});
  }

  Program& program_;
  std::string op_;
};

void build_left(Builder& build, const Leaves& leaves) {
  const auto& [a, b, x] = leaves;
  build.finish_product(build.product(a, b), x);
}

void build_right(Builder& build, const Leaves& leaves) {
  const auto& [a, b, x] = leaves;
  build.finish_product(a, build.product(b, x));
}

void build_factored(Builder& build, const Leaves& leaves) {
  const auto& [w, v, x] = leaves;
  build.finish_product(build.sum(w, v), x);
}

void build_distributed(Builder& build, const Leaves& leaves) {
  const auto& [w, v, x] = leaves;
  const std::string first = build.product(w, x);
  build.finish_sum(first, build.product(v, x));
}

struct Form {
  std::string_view name, pattern;
  std::optional<Leaves> (*match)(const Program&, const Op&);
  void (*build)(Builder&, const Leaves&);
};

constexpr std::array kForms{
    Form{"left", "A (B X)", match_right, build_left},
    Form{"right", "(A B) X", match_left, build_right},
    Form{"factored", "W X + V X", match_distributed, build_factored},
    Form{"distributed", "(W + V) X", match_factored, build_distributed},
};

}  // namespace

const About Reassociate::about{
    .name = "reassociate",
    .parameters = {"op", "into"},
    .summary = "Regroups products and sums; `into` is left, right, factored or distributed.",
    .needs = "Plain f32 products whose inner results have one reader.",
    .appeal = 0.65,
};

std::vector<Reassociate> Reassociate::candidates(const Program& program) {
  std::vector<Reassociate> found;
  if (!program.guardable) return found;
  for (const Op& each : program.ops) {
    for (const Form& form : kForms) {
      if (form.match(program, each)) found.push_back({each.name, std::string(form.name)});
    }
  }
  return found;
}

void Reassociate::apply(Program& program) const {
  const Form& form = named(kForms, into, "form");
  const std::optional<Leaves> leaves = form.match(program, program.op(op));
  if (!leaves) refuse("{} is not {} in f32 with inner results of its own", op, form.pattern);
  Builder builder(program, op);
  form.build(builder, *leaves);
  allow_rounding(program);
  remove_dead_code(program);
}

}  // namespace lora::transforms
