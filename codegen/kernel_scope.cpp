#include "codegen/kernel_scope.hpp"

#include <fmt/ranges.h>

namespace lora::codegen {

using namespace ir;

namespace {

std::string index(const Interval& interval, const Expr& offset) {
  const std::string position = (interval.start + offset).text();
  return interval.order.empty()
             ? position
             : fmt::format("{}.term({})", order_variable(interval.order), position);
}

bool is_repeated(const KernelScope& scope, const View& view) {
  return !scope.kernel.is_shared(view) && scope.program.tensor(view.buffer).repeated;
}

/// The element's row and column in memory.
std::array<std::string, 2> indices(const KernelScope& scope, const View& view, const Point& at) {
  std::array both{index(view.rows, at.row), index(view.cols, at.col)};
  if (is_repeated(scope, view)) both[0] = "0";
  if (is_by_columns(scope.program, scope.kernel, view)) std::swap(both[0], both[1]);
  return both;
}

}  // namespace

std::string if_all(const std::vector<std::string>& conditions) {
  return conditions.empty() ? "" : fmt::format(", {}", fmt::join(conditions, " && "));
}

std::string scale_variable(const std::string& input) { return input + "_scale"; }

std::string gain_text(const Gain& gain) {
  std::string text = fmt::format("{:#.9g}F", gain.constant);
  if (gain.constant == std::round(gain.constant)) text = fmt::format("{:.1f}F", gain.constant);
  for (const std::string& scalar : gain.scalars) text += " * " + scalar;
  for (const std::string& input : gain.times) text += " * " + scale_variable(input);
  for (const std::string& input : gain.over) text += " / " + scale_variable(input);
  return gain.zero_if_rounded.empty()
             ? text
             : fmt::format("{}.rounds ? 0 : {}", order_variable(gain.zero_if_rounded), text);
}

Expr lane_offset(const Spread& spread) {
  const Expr group = Expr::variable("lane") / spread.stride;
  return (spread.stride * spread.lanes == kWarpSize ? group : group % spread.lanes) * spread.run;
}

Expr element_offset(const Spread& spread, const Expr& index) {
  return index / spread.run * spread.period() + index % spread.run;
}

Point KernelScope::point(const Expr& i, const Expr& j) const {
  if (kernel.slots > 0) {
    return {Expr::variable(fmt::format("selection.row({})", i)),
            Expr::variable(fmt::format("selection.col({})", i))};
  }
  return {Expr::variable("thread_row") + element_offset(kernel.rows.spread, i),
          Expr::variable("thread_col") + element_offset(kernel.cols.spread, j)};
}

std::string KernelScope::address(const View& view, const Point& at) const {
  return fmt::format("{}.at({}{})", view.buffer,
                     kernel.is_shared(view) || view.stage != 0 ? view.stage.text() + ", " : "",
                     fmt::join(indices(*this, view, at), ", "));
}

std::vector<std::string> KernelScope::bounds(const View& view, const Point& at) const {
  const auto [row, col] = indices(*this, view, at);
  const View stored = as_stored(program, kernel, view);
  std::vector<std::string> tests;
  // A row that is left out has no columns.
  const bool repeated = is_repeated(*this, view);
  if (stored.rows.clipped && !repeated)
    tests.push_back(fmt::format("{} < {}.rows", row, view.buffer));
  if (stored.cols.clipped || repeated)
    tests.push_back(fmt::format("{} < {}.cols", col, view.buffer));
  return tests;
}

std::string KernelScope::checked_address(const View& view, const Point& at) const {
  return address(view, at) + if_all(bounds(view, at));
}

}  // namespace lora::codegen
