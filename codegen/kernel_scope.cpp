#include "codegen/kernel_scope.hpp"

#include <fmt/ranges.h>

namespace lora::codegen {

using namespace ir;

Expr lane_offset(const Spread& spread) {
  const Expr group = Expr::variable("lane") / spread.stride;
  return (spread.stride * spread.lanes == kWarpSize ? group : group % spread.lanes) * spread.run;
}

Expr element_offset(const Spread& spread, const Expr& index) {
  return index / spread.run * spread.period() + index % spread.run;
}

Expr KernelScope::row(const Expr& index) const {
  return Expr::variable("thread_row") + element_offset(kernel.rows.spread, index);
}

Expr KernelScope::col(const Expr& index) const {
  return Expr::variable("thread_col") + element_offset(kernel.cols.spread, index);
}

std::string KernelScope::address(const View& view, const Expr& row, const Expr& col) const {
  return fmt::format("{}.at({}{}, {})", view.buffer,
                     kernel.is_shared(view) ? view.stage.text() + ", " : "", view.rows.start + row,
                     view.cols.start + col);
}

std::string KernelScope::checked_address(const View& view, const Expr& row, const Expr& col) const {
  return address(view, row, col) + inside(view, row, col);
}

std::string KernelScope::inside(const View& view, const Expr& row, const Expr& col) {
  std::vector<std::string> tests;
  if (view.rows.clipped) {
    tests.push_back(fmt::format("{} < {}.rows", view.rows.start + row, view.buffer));
  }
  if (view.cols.clipped) {
    tests.push_back(fmt::format("{} < {}.cols", view.cols.start + col, view.buffer));
  }
  return tests.empty() ? "" : fmt::format(", {}", fmt::join(tests, " && "));
}

}  // namespace lora::codegen
