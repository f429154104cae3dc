#pragma once

#include <string>

#include "ir/expr.hpp"
#include "ir/text_writer.hpp"

namespace lora::codegen {

/// Writes the control structures of CUDA C++.
class CudaWriter : public TextWriter {
 public:
  template <class Write>
  void block(const std::string& head, Write write) {
    line("{}{}{{", head, head.empty() ? "" : " ");
    indented(write);
    line("}}");
  }

  template <class Then, class Otherwise>
  void branch(const std::string& condition, Then then, Otherwise otherwise) {
    line("if ({}) {{", condition);
    indented(then);
    block("} else", otherwise);
  }

  /// Calls `write(index)` inside a loop that is unrolled `unroll` times, or wholly if that is zero.
  template <class Write>
  void loop(const std::string& name, const ir::Expr& end, int step, int unroll, Write write) {
    directive(unroll == 0 ? "#pragma unroll" : fmt::format("#pragma unroll {}", unroll));
    const std::string advance = step == 1 ? "++" + name : fmt::format("{} += {}", name, step);
    block(fmt::format("for (int {0} = 0; {0} < {1}; {2})", name, end, advance),
          [&] { write(ir::Expr::variable(name)); });
  }

  /// A wholly unrolled loop, which keeps the arrays that it indexes in registers. One of a single
  /// iteration is left out, so `write` must declare nothing.
  template <class Write>
  void unrolled(const std::string& name, int end, int step, Write write) {
    if (end <= step) {
      write(ir::Expr(0));
    } else {
      loop(name, end, step, 0, write);
    }
  }

  void directive(const std::string& text) { verbatim(text + '\n'); }
};

}  // namespace lora::codegen
