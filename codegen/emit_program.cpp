#include "codegen/emit_program.hpp"

#include <functional>

#include "codegen/emit_kernel.hpp"
#include "ir/dataflow.hpp"
#include "ir/support.hpp"

namespace lora::codegen {

using namespace ir;

namespace {

std::string runtime_type(Type type) {
  std::string capitalized(name(type));
  capitalized.front() = static_cast<char>(std::toupper(capitalized.front()));
  return "Type::k" + capitalized;
}

void declare_arguments(CudaWriter& out, const Program& program) {
  for (size_t index = 0; index < program.inputs.size(); ++index) {
    out.line("const Matrix& {} = inputs[{}];", program.inputs[index], index);
  }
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

void declare_workspace(CudaWriter& out, const Program& program) {
  std::vector<std::string> declared = program.inputs;
  declared.push_back(program.output);
  const std::function<void(const Tensor&)> declare = [&](const Tensor& tensor) {
    if (contains(declared, tensor.name)) return;
    declared.push_back(tensor.name);
    if (!tensor.window) {
      out.line("const Matrix {} = host.allocate({}, {}, {});", tensor.name,
               runtime_type(tensor.type), tensor.rows, tensor.cols);
      return;
    }
    const auto& [parent, top, left] = *tensor.window;
    declare(program.tensor(parent));
    out.line("const Matrix {} = {}.window({}, {}, {}, {});", tensor.name, parent, top, left,
             tensor.rows, tensor.cols);
  };
  for (const Tensor& tensor : program.tensors) declare(tensor);
}

void emit_library_matmul(CudaWriter& out, const Program& program, int stream,
                         const Matmul& matmul) {
  bool accumulate = matmul.addend.has_value();
  if (matmul.addend && !lies_in(program, *matmul.addend, matmul.result)) {
    out.line("host.copy({}, {}, {});", stream, matmul.result, *matmul.addend);
  }
  for (const auto& [lhs, rhs] : matmul.terms) {
    out.line("host.matmul({}, {}, {}, {}, /*accumulate=*/{});", stream, matmul.result, lhs, rhs,
             std::exchange(accumulate, true));
  }
}

void emit_op(CudaWriter& out, const Program& program, const Op& op) {
  match(
      op.node, [&](const Kernel&) { emit_launch(out, program, op); },
      [&](const Matmul& matmul) { emit_library_matmul(out, program, op.stream, matmul); },
      [&](const Add& add) {
        out.line("host.add({}, {}, {}, {});", op.stream, add.result, add.lhs, add.rhs);
      },
      [&](const Transpose& node) {
        out.line("host.copy({}, {}, {}.transposed());", op.stream, node.result, node.source);
      },
      [&](const Split&) { refuse("{} is not lowered", op.name); });
}

void emit_ops(CudaWriter& out, const Program& program) {
  const Dataflow dataflow(program);
  const auto is_aside = [](const Op& op) { return op.stream != 0; };
  bool forked = any_of(program.ops, is_aside);
  if (forked) out.line("host.wait(1, 0);");
  bool admitted = !program.guard;
  for (const Op& op : program.ops) {
    const auto is_made_aside = [&](size_t producer) { return is_aside(program.ops[producer]); };
    if (forked && !is_aside(op) &&
        any_of(dataflow.producers(position(program, op)), is_made_aside)) {
      out.line("host.wait(0, 1);");
      forked = false;
    }
    if (!admitted && is_main_product(program, op)) {
      out.line("if (!host.admitted()) return;");
      admitted = true;
    }
    emit_op(out, program, op);
  }
}

}  // namespace

void emit_program(CudaWriter& out, const Program& program) {
  for (const Op& op : program.ops) {
    if (!std::holds_alternative<Kernel>(op.node)) continue;
    emit_kernel(out, program, op);
    out.blank();
  }
  out.block(
      fmt::format("void run(Host& host, const Matrix* inputs, const Matrix& {})", program.output),
      [&] {
        declare_arguments(out, program);
        declare_workspace(out, program);
        out.blank();
        emit_ops(out, program);
      });
}

}  // namespace lora::codegen
