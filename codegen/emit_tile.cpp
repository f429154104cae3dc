#include "codegen/emit_tile.hpp"

#include <fmt/ranges.h>

#include "ir/support.hpp"

namespace lora::codegen {

using namespace ir;

namespace {

/// Calls `write(i, j)` for each run of `down` x `across` elements of a thread's array.
template <class Write>
void for_each_element(const KernelScope& scope, int down, int across, Write write) {
  scope.out.unrolled("i", scope.array_rows(), down, [&](const Expr& i) {
    scope.out.unrolled("j", scope.array_cols(), across, [&](const Expr& j) { write(i, j); });
  });
}

/// A slot of a selection may be empty.
std::vector<std::string> bounds_of_own(const KernelScope& scope, const View& view, const Expr& i,
                                       const Expr& j) {
  std::vector<std::string> tests = scope.bounds(view, scope.point(i, j));
  if (scope.kernel.slots > 0) tests.insert(tests.begin(), fmt::format("selection.has({})", i));
  return tests;
}

/// An element of the view, given by its row and column in memory.
Point stored_point(const KernelScope& scope, const View& view, const Expr& row, const Expr& col) {
  return is_by_columns(scope.program, scope.kernel, view) ? Point{col, row} : Point{row, col};
}

void emit_bulk(const KernelScope& scope, const Copy& copy) {
  const SharedTile& tile = *find_named(scope.kernel.shared, copy.to.buffer);
  const View from = as_stored(scope.program, scope.kernel, copy.from);
  const Expr row = copy.multicast ? Expr::variable(kRank) * (tile.rows / scope.kernel.cluster) : 0;
  scope.out.unrolled("col", tile.cols, tile.panel_cols(), [&](const Expr& col) {
    scope.out.line("ring.{}_box({}, {}, {}, {});", copy.multicast ? "multicast" : "copy",
                   scope.address(copy.to, stored_point(scope, copy.to, row, col)),
                   map_variable(copy), from.rows.start + row, from.cols.start + col);
  });
}

void emit_staged(const KernelScope& scope, const Store& store) {
  constexpr int kVector = 4;
  CudaWriter& out = scope.out;
  const Spread& down = scope.kernel.rows.spread;
  const Spread& across = scope.kernel.cols.spread;
  const Expr lane = Expr::variable("lane");
  const std::string_view type = name(scope.program.tensor(store.to.buffer).type);
  const auto staged = [&](const Expr& row, const Expr& col) {
    return fmt::format("reinterpret_cast<{}*>(staging) + {}", type,
                       row * Store::kStagedPitch + col);
  };
  const int per_lane = Store::kStagedCols / across.lanes;

  scope.with_vector(store.to, kVector, [&](int vector) {
    const int side_by_side = Store::kStagedCols / vector;
    for_each_element(scope, 1, per_lane, [&](const Expr& i, const Expr& j) {
      out.line("__syncwarp();");
      out.unrolled("pair", per_lane, across.run, [&](const Expr& pair) {
        out.line("store<{}>({}, &{}[{}][{}]);", across.run,
                 staged(lane_offset(down), lane_offset(across) + pair * across.lanes), store.from,
                 i, j + pair);
      });
      out.line("__syncwarp();");
      out.unrolled("top", down.lanes, kWarpSize / side_by_side, [&](const Expr& top) {
        const Expr row = vector == 1 ? top : top + lane / side_by_side;
        const Expr col = lane % side_by_side * vector;
        const Point at{Expr::variable("warp_row") + i * down.lanes + row,
                       Expr::variable("warp_col") + j * across.lanes + col};
        out.line("unstage<{}>({}, {}{});", vector, scope.address(store.to, at), staged(row, col),
                 if_all(scope.bounds(store.to, at)));
      });
    });
  });
}

std::string of_line(const std::string& input, std::string_view fact, const Expr& line) {
  return fmt::format("__ldg({0}.at({1}, min({2}, {0}.cols - 1)))", lines_variable(input), fact,
                     line);
}

std::string value_of(const Compute& compute, const std::vector<std::string>& operands) {
  const auto gained = [&](const std::string& value) {
    return compute.gain == Gain{} ? value : fmt::format("gain * ({})", value);
  };
  switch (compute.function) {
    case Compute::Function::kZero: return "0";
    case Compute::Function::kConvert: return gained(operands[0]);
    case Compute::Function::kScale: return fmt::format("__fmul_rn(gain, {})", operands[0]);
    case Compute::Function::kAdd: return gained(operands[0] + " + " + operands[1]);
    case Compute::Function::kSubtract: return gained(operands[0] + " - " + operands[1]);
    case Compute::Function::kAddSquare:
      return gained(fmt::format("fmaf({1}, {1}, {0})", operands[0], operands[1]));
    case Compute::Function::kRisk:
      return fmt::format("risk({}, {} + underflow)", operands[0],
                         gained("root(" + operands[1] + ")"));
  }
  throw std::logic_error("unknown function");
}

}  // namespace

std::string map_variable(const Copy& copy) {
  return fmt::format("{}_to_{}", copy.from.buffer, copy.to.buffer);
}
std::string digest_variable(const Survey& survey) { return survey.from.buffer + "_digest"; }

std::string lines_variable(const std::string& input) { return input + "_lines"; }

void emit_tile(const KernelScope& scope, const Load& load) {
  scope.with_vector(load.from, load.vector, [&](int vector) {
    for_each_element(scope, 1, vector, [&](const Expr& i, const Expr& j) {
      Point at = scope.point(i, j);
      if (load.transposes) std::swap(at.row, at.col);
      scope.out.line("load<{}>(&{}[{}][{}], {});", vector, load.to, i, j,
                     scope.checked_address(load.from, at));
    });
  });
}

void emit_tile(const KernelScope& scope, const Store& store) {
  if (store.staged) return emit_staged(scope, store);
  const bool down = is_by_columns(scope.program, scope.kernel, store.to);
  scope.with_vector(store.to, store.vector, [&](int vector) {
    for_each_element(scope, down ? vector : 1, down ? 1 : vector,
                     [&](const Expr& i, const Expr& j) {
                       scope.out.line("store{}<{}>({}, {}{});", down ? "_down" : "", vector,
                                      scope.address(store.to, scope.point(i, j)),
                                      down ? fmt::format("&{}[{}], {}", store.from, i, j)
                                           : fmt::format("&{}[{}][{}]", store.from, i, j),
                                      if_all(bounds_of_own(scope, store.to, i, j)));
                     });
  });
}

void emit_tile(const KernelScope& scope, const Copy& copy) {
  if (copy.kind == Copy::Kind::kBulk) return emit_bulk(scope, copy);
  CudaWriter& out = scope.out;
  const SharedTile& tile = *find_named(scope.kernel.shared, copy.to.buffer);
  scope.with_vector(copy.from, copy.vector, [&](int vector) {
    const int threads = scope.kernel.threads();
    const int per_row = tile.cols / vector;
    const int accesses = tile.rows * per_row;
    const Expr thread = Expr::variable("thread");
    const int each = (accesses + threads - 1) / threads;
    out.loop("i", each, 1, each > Copy::kBatch ? Copy::kBatch : 0, [&](const Expr& i) {
      const Expr access = i * threads + thread;
      if (accesses % threads != 0) out.line("if ({} >= {}) break;", access, accesses);
      // Spelled so that the compiler sees when a thread stays in one column.
      const bool whole_rows = threads % per_row == 0;
      out.line("const int row = {}, col = {};",
               whole_rows ? i * (threads / per_row) + thread / per_row : access / per_row,
               (whole_rows ? thread : access) % per_row * vector);
      const Point at = stored_point(scope, copy.to, Expr::variable("row"), Expr::variable("col"));
      out.line("{}<{}>({}, {});", copy.kind == Copy::Kind::kAsync ? "copy_async" : "copy", vector,
               scope.address(copy.to, at), scope.checked_address(copy.from, at));
    });
  });
}

void emit_tile(const KernelScope& scope, const Compute& compute) {
  const auto type = [&](const std::string& tile) {
    return find_named(scope.kernel.registers, tile)->type;
  };
  const auto assign = [&](const Expr& i, const Expr& j) {
    std::vector<std::string> operands;
    for (const std::string& tile : compute.operands) {
      const std::string element = fmt::format("{}[{}][{}]", tile, i, j);
      operands.push_back(type(tile) == Type::kF32 ? element : fmt::format("widen({})", element));
    }
    const std::string value = value_of(compute, operands);
    const Type to = type(compute.to);
    scope.out.line("{}[{}][{}] = {};", compute.to, i, j,
                   to == sum_type(to) ? value : fmt::format("round_to<{}>({})", name(to), value));
  };
  if (compute.gain == Gain{} && compute.function != Compute::Function::kScale)
    return for_each_element(scope, 1, 1, assign);
  scope.out.block("", [&] {
    scope.out.line("const float gain = {};", gain_text(compute.gain));
    for_each_element(scope, 1, 1, assign);
  });
}

void emit_tile(const KernelScope& scope, const Survey& survey) {
  CudaWriter& out = scope.out;
  const Kernel& kernel = scope.kernel;
  const bool columns = survey.columns;
  const Axis& lines = columns ? kernel.cols : kernel.rows;
  const Axis& along = columns ? kernel.rows : kernel.cols;
  const View from = columns ? transposed(survey.from) : survey.from;
  const Expr warp = Expr::variable("warp");
  const Expr stretch = from.cols.start / along.extent;
  const Expr part = columns ? warp / kernel.cols.warps : warp % kernel.cols.warps;

  out.loop("line", lines.per_thread(), 1, 0, [&](const Expr& line) {
    out.line("Moments moments;");
    out.unrolled("each", along.per_thread(), 1, [&](const Expr& each) {
      out.line("moments.add({}[{}][{}]);", survey.tile, columns ? each : line,
               columns ? line : each);
    });
    out.line("moments.fold<{}, {}>();", along.spread.lanes, along.spread.stride);
    const Point at = scope.point(line, line);
    const Expr place = columns ? at.col : at.row;
    out.line("if ({} == 0)", lane_offset(along.spread));
    if (along.warps == 1) {
      out.line("  write_digest(moments, {}, {}, {});", digest_variable(survey), stretch,
               from.rows.start + place);
    } else {
      out.line("  survey_parts[{}] = moments;", part * lines.extent + place);
    }
  });
  if (along.warps == 1) return;
  out.line("merge_into_digest<{}, {}>(survey_parts, {}, {}, {});", along.warps, lines.extent,
           digest_variable(survey), stretch, from.rows.start);
}

void emit_tile(const KernelScope& scope, const Seed& seed) {
  const auto size = [](const std::string& input, const Expr& line) {
    return of_line(input, "kLineRms", line);
  };
  scope.out.block("", [&] {
    scope.out.line("const float gain = root({}) * {};", seed.length, gain_text(seed.gain));
    for_each_element(scope, 1, 1, [&](const Expr& i, const Expr& j) {
      const Point at = scope.point(i, j);
      scope.out.line("{}[{}][{}] = square(gain * {} * {});", seed.to, i, j,
                     size(seed.gain.times.front(), seed.rows.start + at.row),
                     size(seed.gain.times.back(), seed.cols.start + at.col));
    });
  });
}

void emit_tile(const KernelScope& scope, const Rescale& rescale) {
  for_each_element(scope, 1, 1, [&](const Expr& i, const Expr& j) {
    const Point at = scope.point(i, j);
    std::string factors = gain_text({rescale.gain.constant});
    for (const auto& [inputs, fact] :
         {std::pair{&rescale.gain.times, "kLineScale"}, {&rescale.gain.over, "kLineUnit"}}) {
      for (const std::string& input : *inputs) {
        factors +=
            " * " + of_line(input, fact,
                            has_lines_down(scope.program, input) ? rescale.cols.start + at.col
                                                                 : rescale.rows.start + at.row);
      }
    }
    scope.out.line("{0}[{2}][{3}] = {1}[{2}][{3}] * ({4});", rescale.to, rescale.from, i, j,
                   factors);
  });
}

void emit_tile(const KernelScope& scope, const Audit& audit) {
  for_each_element(scope, 1, 1, [&](const Expr& i, const Expr& j) {
    const Point at = scope.point(i, j);
    scope.out.line("selection.audit({}[{}][{}], {}, {}{});", audit.tile, i, j,
                   scope.address(audit.guess, at), scope.address(audit.risk, at),
                   if_all(bounds_of_own(scope, audit.guess, i, j)));
  });
  scope.out.line("selection.report();");
}

}  // namespace lora::codegen
