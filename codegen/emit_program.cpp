#include "codegen/emit_program.hpp"

#include <functional>
#include <span>

#include "codegen/emit_kernel.hpp"
#include "codegen/emit_tile.hpp"
#include "ir/dataflow.hpp"
#include "ir/library_order.hpp"
#include "ir/support.hpp"

namespace lora::codegen {

using namespace ir;

namespace {

void declare_arguments(CudaWriter& out, const Program& program) {
  for (size_t index = 0; index < program.inputs.size(); ++index) {
    out.line("const Matrix& {} = inputs[{}];", program.inputs[index], index);
  }
  for (size_t index = 0; index < program.scalars.size(); ++index)
    out.line("const float {} = host.scalar({});", program.scalars[index], index);
  std::vector<std::string> declared;
  const auto declare = [&](const Expr& size, const std::string& source) {
    if (size.constant() || contains(declared, size.text())) return;
    out.line("[[maybe_unused]] const int {} = {};", size, source);
    declared.push_back(size.text());
  };
  for (const std::string& input : program.inputs) {
    declare(program.tensor(input).rows, input + ".rows");
    declare(program.tensor(input).cols, input + ".cols");
  }
}

/// What only the running program knows: the card, the library's orders, and the scales of the
/// inputs.
void declare_facts(CudaWriter& out, const Program& program) {
  if (any_of(program.ops, has_producer))
    out.line("[[maybe_unused]] const int {} = host.multiprocessors();", kMultiprocessors);
  std::set<std::string> ordered;
  for (const Op& op : program.ops) {
    const auto* kernel = std::get_if<Kernel>(&op.node);
    if (kernel == nullptr) continue;
    for (const std::string& input : orders_used(program, *kernel)) ordered.insert(input);
  }
  for (const std::string& input : ordered)
    out.line("const Order {} = host.order({}, {});", order_variable(input), input,
             program.tensor(program.output).cols);
  for (const auto& [input, fit] : program.guard.value_or(Guard{}).scales) {
    if (fit == Fit::kEachLine) continue;
    out.line("const float {} = watch->scale({});", scale_variable(input),
             program.input_index(input));
  }
}

void declare_digest(CudaWriter& out, const Program& program, const Survey& survey) {
  const Tensor& input = program.tensor(survey.from.buffer);
  const Interval& along = survey.columns ? survey.from.rows : survey.from.cols;
  const Expr length = !along.order.empty() ? ordered_length(along.order)
                      : survey.columns     ? input.rows
                                           : input.cols;
  out.line(
      "const Matrix {} = host.allocate(Type::kF32, {}, {});", digest_variable(survey),
      ceil_div(length, along.extent),
      (survey.columns ? input.cols : input.rows) * (Survey::kBytesPerLine / bytes(Type::kF32)));
}

/// Declares each tensor once, after the one that it lies in.
class Workspace {
 public:
  Workspace(CudaWriter& out, const Program& program)
      : out_(out), program_(program), declared_(program.inputs) {}

  /// What the operation writes, and the windows that it reads through.
  void declare(const Op& op) {
    for (const std::string& tensor : reads(op)) declare(program_.tensor(tensor));
    for (const std::string& tensor : writes(op)) declare(program_.tensor(tensor));
    for (const Survey* survey : surveys_of(op)) declare_digest(out_, program_, *survey);
  }

  void declare_from(size_t first, const std::function<bool(const Op&)>& wanted) {
    for (const Op& op : std::span(program_.ops).subspan(first)) {
      if (wanted(op)) declare(op);
    }
  }

 private:
  void declare(const Tensor& tensor) {
    if (contains(declared_, tensor.name)) return;
    declared_.push_back(tensor.name);
    if (tensor.name == program_.output) {
      out_.line("const Matrix {} = host.allocate_output({}, {});", tensor.name, tensor.rows,
                tensor.cols);
      return;
    }
    const Expr& rows = tensor.by_columns ? tensor.cols : tensor.rows;
    const Expr& cols = tensor.by_columns ? tensor.rows : tensor.cols;
    if (!tensor.window) {
      out_.line("const Matrix {} = host.allocate({}, {}, {}){};", tensor.name,
                runtime_type(tensor.type), rows * tensor.layers, cols,
                tensor.layers > 1 ? fmt::format(".window(0, 0, {}, {})", rows, cols) : "");
      return;
    }
    const Window& window = *tensor.window;
    declare(program_.tensor(window.parent));
    out_.line("const Matrix {} = {}.window({}, {}, {}, {});", tensor.name, window.parent,
              window.row, window.col, rows, cols);
  }

  CudaWriter& out_;
  const Program& program_;
  std::vector<std::string> declared_;
};

/// A tensor's variable is the matrix as it is stored.
std::string operand(const Program& program, const std::string& tensor) {
  return tensor + (program.tensor(tensor).by_columns ? ".transposed()" : "");
}

void emit_library_matmul(CudaWriter& out, const Program& program, int stream,
                         const Matmul& matmul) {
  std::string row = matmul.addend && program.tensor(*matmul.addend).repeated ? *matmul.addend : "";
  bool accumulate = matmul.addend && row.empty();
  if (accumulate && !lies_in(program, *matmul.addend, matmul.result)) {
    out.line("host.copy({}, {}, {});", stream, matmul.result, operand(program, *matmul.addend));
  }
  for (const auto& [lhs, rhs, weight] : matmul.terms) {
    const Gain& gain = matmul.gain != Gain{} ? matmul.gain : weight;
    std::string more = gain != Gain{} || !row.empty() ? ", " + gain_text(gain) : "";
    if (!row.empty()) more += ", " + std::exchange(row, "");
    out.line("host.matmul({}, {}, {}, {}, /*accumulate=*/{}{});", stream, matmul.result,
             operand(program, lhs), operand(program, rhs), std::exchange(accumulate, true), more);
  }
}

/// Whether it is a thin product that the reference has too, of operands that no lowering can round.
/// It then has the same bits in every plan.
bool is_common(const Program& program, const Op& op, const Program& reference) {
  const Op* original = find_named(reference.ops, op.name);
  if (!program.guardable || !std::holds_alternative<Matmul>(op.node) || original == nullptr ||
      reads(op) != reads(*original) || !has_long_sum(program, op) || is_main_product(program, op))
    return false;
  const auto rounds = [&](size_t producer) {
    return !std::holds_alternative<Transpose>(reference.ops[producer].node);
  };
  return !any_of(Dataflow(reference).producers(position(reference, *original)), rounds);
}

void emit_common(CudaWriter& out, const Op& op) {
  const auto& matmul = std::get<Matmul>(op.node);
  out.line("host.matmul_once({0}, \"{1}\", {1}, {2}, {3});", op.stream, matmul.result,
           matmul.terms.front().lhs, matmul.terms.front().rhs);
}

void emit_op(CudaWriter& out, const Program& program, const Op& op) {
  match(
      op.node, [&](const Kernel&) { emit_launch(out, program, op); },
      [&](const Matmul& matmul) { emit_library_matmul(out, program, op.stream, matmul); },
      [&](const Add& add) {
        out.line("host.add({}, {}, {}, {});", op.stream, add.result, operand(program, add.lhs),
                 operand(program, add.rhs));
      },
      [&](const Scaling& node) {
        out.line("host.scale({}, {}, {}, {});", op.stream, node.result,
                 operand(program, node.source), gain_text(node.gain));
      },
      [&](const Transpose& node) {
        out.line("host.copy({}, {}, {}.transposed());", op.stream, node.result, node.source);
      },
      [&](const auto&) { refuse("{} is not lowered", op.name); });
}

/// Where spent inputs are given up before the rest of the memory is taken, or else the end. Only
/// the self-check of a plan that rounds freely has inputs to give up.
size_t handover_of(const Program& program) {
  const auto found = std::find_if(program.ops.begin(), program.ops.end(), [&](const Op& op) {
    return program.rounds_freely() && is_main_product(program, op) && !is_aside(op);
  });
  return static_cast<size_t>(found - program.ops.begin());
}

/// The inputs that nothing reads from `first` on. While `forked`, the second stream still may.
void release_inputs(CudaWriter& out, const Program& program, size_t first, bool forked) {
  for (const std::string& input : program.inputs) {
    const auto still_reads = [&](const Op& op) {
      return (position(program, op) >= first || (forked && is_aside(op))) &&
             any_of(reads(op),
                    [&](const std::string& read) { return lies_in(program, read, input); });
    };
    if (!any_of(program.ops, still_reads))
      out.line("host.release({});", program.input_index(input));
  }
}

void emit_ops(CudaWriter& out, const Program& program, const Program& reference) {
  const Dataflow dataflow(program);
  bool forked = uses_two_streams(program);

  bool admitted = !program.guard;
  Workspace workspace(out, program);
  const size_t ahead = starts_ahead(program) ? 1 : 0;
  const size_t handover = handover_of(program);
  for (const Op& op : program.ops) {
    const size_t index = position(program, op);
    // The GPU is idle until the first launch, so that waits only for its own memory.
    if (index < ahead) workspace.declare(op);
    if (index == ahead) {
      if (program.guard) out.line("if (!watch->promising()) return;");
      // Memory is in the order of the caller's stream, so the second's is taken before the fork.
      workspace.declare_from(ahead, [&](const Op& each) {
        return is_aside(each) || position(program, each) < handover;
      });
      if (forked) out.line("host.wait(1, 0);");
    }
    const auto is_made_aside = [&](size_t producer) { return is_aside(program.ops[producer]); };
    if (forked && !is_aside(op) && any_of(dataflow.producers(index), is_made_aside)) {
      out.line("host.wait(0, 1);");
      forked = false;
    }
    if (index == handover) {
      release_inputs(out, program, index, forked);
      workspace.declare_from(index, std::not_fn(is_aside));
    }
    if (std::holds_alternative<Kernel>(op.node)) emit_preparation(out, op);
    // The host has done all that it can before it waits for the verdict.
    if (!admitted && is_main_product(program, op)) {
      out.line("if (!watch->admitted()) return;");
      admitted = true;
    }
    is_common(program, op, reference) ? emit_common(out, op) : emit_op(out, program, op);
  }
}

}  // namespace

std::string runtime_type(Type type) {
  std::string capitalized(name(type));
  capitalized.front() = static_cast<char>(std::toupper(capitalized.front()));
  return "Type::k" + capitalized;
}

void emit_run(CudaWriter& out, const Program& program, const Program& reference) {
  out.block("void run(Host& host, [[maybe_unused]] Watch* watch, const Matrix* inputs)", [&] {
    declare_arguments(out, program);
    declare_facts(out, program);
    out.blank();
    emit_ops(out, program, reference);
  });
}

}  // namespace lora::codegen
