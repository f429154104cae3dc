#pragma once

#include <string>

#include "codegen/cuda_writer.hpp"
#include "ir/program.hpp"

namespace lora::codegen {

/// The names that a kernel's statements share, and the arithmetic of who holds which element.
struct KernelScope {
  const ir::Program& program;
  const ir::Kernel& kernel;
  CudaWriter& out;

  /// Where in the block's tile this thread's `index`-th row or column lies.
  ir::Expr row(const ir::Expr& index) const;
  ir::Expr col(const ir::Expr& index) const;

  /// A pointer to the element (row, col) of the view.
  std::string address(const ir::View& view, const ir::Expr& row, const ir::Expr& col) const;

  /// The same, followed by the argument that says whether it exists, if the view is clipped.
  std::string checked_address(const ir::View& view, const ir::Expr& row, const ir::Expr& col) const;
  static std::string inside(const ir::View& view, const ir::Expr& row, const ir::Expr& col);

  /// Calls `write(vector)`. If only the running program can tell whether the view allows accesses
  /// that wide, branches on that, and calls `write(1)` for the other case.
  template <class Write>
  void with_vector(const ir::View& view, int vector, Write write) const {
    if (kernel.is_shared(view) || vector <= known_alignment(program, program.tensor(view.buffer))) {
      write(vector);
      return;
    }
    out.branch(
        fmt::format("{}.aligned({})", view.buffer, vector), [&] { write(vector); },
        [&] { write(1); });
  }
};

/// The first element that a lane has of an axis spread over its warp.
ir::Expr lane_offset(const ir::Spread& spread);

/// How far its `index`-th element is from that first.
ir::Expr element_offset(const ir::Spread& spread, const ir::Expr& index);

}  // namespace lora::codegen
