#pragma once

#include <string>

#include "codegen/cuda_writer.hpp"
#include "ir/library_order.hpp"

namespace lora::codegen {

/// An element of a view, or of the block's tile.
struct Point {
  ir::Expr row, col;
};

/// The names that a kernel's statements share, and the arithmetic of who holds which element.
struct KernelScope {
  const ir::Program& program;
  const ir::Kernel& kernel;
  CudaWriter& out;

  /// The shape of a thread's array for a register tile. A selection has one row for each slot.
  int array_rows() const { return kernel.slots > 0 ? kernel.slots : kernel.rows.per_thread(); }
  int array_cols() const { return kernel.slots > 0 ? 1 : kernel.cols.per_thread(); }

  /// Where in the block's tile the element [i][j] of that array lies.
  Point point(const ir::Expr& i, const ir::Expr& j) const;

  /// A pointer to an element of the view.
  std::string address(const ir::View& view, const Point& at) const;

  /// The conditions under which the element exists, if the view is clipped.
  std::vector<std::string> bounds(const ir::View& view, const Point& at) const;

  /// The pointer, followed by any bounds as one more argument.
  std::string checked_address(const ir::View& view, const Point& at) const;

  /// Calls `write(vector)`. If only the running program can tell whether the view allows accesses
  /// that wide, branches on that, and calls it with what is sure to be allowed for the other case.
  template <class Write>
  void with_vector(const ir::View& view, int vector, Write write) const {
    const int sure = kernel.is_shared(view) ? vector
                     : !view.cols.order.empty()
                         ? 1
                         : known_alignment(program, program.tensor(view.buffer));
    if (vector <= sure) {
      write(vector);
      return;
    }
    std::string aligned = fmt::format("{}.aligned({})", view.buffer, vector);
    if (!view.cols.order.empty())
      aligned += fmt::format(" && {}.aligned({})", ir::order_variable(view.cols.order), vector);
    out.branch(
        aligned, [&] { write(vector); }, [&] { write(sure); });
  }
};

/// The conditions as a last argument, or nothing if there are none.
std::string if_all(const std::vector<std::string>& conditions);

/// The variable that holds an input's scale.
std::string scale_variable(const std::string& input);

std::string gain_text(const ir::Gain& gain);

/// The first element that a lane has of an axis spread over its warp.
ir::Expr lane_offset(const ir::Spread& spread);

/// How far its `index`-th element is from that first.
ir::Expr element_offset(const ir::Spread& spread, const ir::Expr& index);

}  // namespace lora::codegen
