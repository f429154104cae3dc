#include "codegen/emit_mma.hpp"

#include "codegen/emit_instruction.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

namespace lora::codegen {

using namespace ir;

namespace {

/// More would only lengthen the code: each step of an FMA product is already a tile's worth.
constexpr int kMaxUnrolledSteps = 16;

/// The distinct operands on one side, each loaded once into an array named after its position.
struct Operands {
  std::string_view side;
  std::vector<View> views;

  std::string array(const View& view) const {
    const auto index = std::find(views.begin(), views.end(), view) - views.begin();
    return fmt::format("{}{}", side, views.size() > 1 ? std::to_string(index) : "");
  }
};

class MmaEmitter {
 public:
  MmaEmitter(const KernelScope& scope, const Mma& mma)
      : scope_(scope),
        out_(scope.out),
        mma_(mma),
        instruction_(*mma.instruction),
        lhs_{"lhs", left_operands(mma)},
        rhs_{"rhs", right_operands(mma)} {}

  void emit() {
    if (scope_.kernel.slots > 0) return emit_selected();
    if (instruction_.feed == Feed::kDescriptors) {
      if (scope_.kernel.staggered) out_.line("turns.await();");
      out_.line("begin_products({});", fmt::join(accumulators(mma_), ", "));
      for_each_step(0, [&](const Expr& step) { warpgroup_step(step); });
      if (scope_.kernel.staggered) out_.line("turns.pass();");
      out_.line("await_products({});", fmt::join(accumulators(mma_), ", "));
      return;
    }
    mma_.apart ? emit_apart() : emit_as_library();
  }

 private:
  void emit_as_library() {
    if (mma_.unless_unrounded.empty()) return emit_steps();
    Mma in_f32 = mma_;
    in_f32.precision = Type::kF32;
    in_f32.instruction = kFma;
    MmaEmitter unrounded(scope_, in_f32);
    unrounded.first_ = first_;
    unrounded.cols_ = cols_;
    out_.branch(
        order_variable(mma_.unless_unrounded) + ".rounds", [&] { emit_steps(); },
        [&] { unrounded.emit_steps(); });
  }

  void emit_steps() {
    if (instruction_.on_tensor_cores()) {
      for_each_step(0, [&](const Expr& step) { tensor_core_step(step); });
      return;
    }

    // Right operands have the same width, so the first one's alignment is that of all.
    scope_.with_vector(rhs_.views.front(), mma_.vector, [&](int vector) {
      for_each_step(fma_unroll(), [&](const Expr& step) { fma_step(step, vector); });
    });
  }

  /// A few columns at a time, so that the second sum takes few registers.
  void emit_apart() {
    constexpr int kMostColumns = 8;
    const int rows = scope_.array_rows();
    cols_ = std::gcd(cols_, kMostColumns);
    out_.loop("first", scope_.array_cols(), cols_, 0, [&](const Expr& first) {
      first_ = first;
      out_.line("f32 part[{}][{}] = {{}};", rows, cols_);
      emit_as_library();
      out_.unrolled("i", rows, 1, [&](const Expr& i) {
        out_.unrolled("j", cols_, 1, [&](const Expr& j) {
          out_.line("{0}[{1}][{2}] += part[{1}][{3}];", mma_.products.front().to, i, first + j, j);
        });
      });
    });
  }

  std::string sum_of(const Mma::Product& product) const { return mma_.apart ? "part" : product.to; }

  int fma_unroll() const {
    // This is the rarer of two branches, and would double the time to compile.
    if (!mma_.unless_unrounded.empty()) return kMaxUnrolledSteps / 4;
    return mma_.depth() > kMaxUnrolledSteps ? kMaxUnrolledSteps : 0;
  }

  template <class Write>
  void for_each_step(int unroll, Write write) {
    if (mma_.depth() == instruction_.k) {
      out_.block("", [&] { write(Expr(0)); });
    } else {
      out_.loop("step", mma_.depth(), instruction_.k, unroll, write);
    }
  }

  Type stored_type(const View& view) const { return type_of(scope_.program, scope_.kernel, view); }

  /// `element` of the view as a float, rounded to the product's precision.
  std::string operand(const View& view, const std::string& element) const {
    if (stored_type(view) != mma_.precision) {
      return fmt::format("widen(round_to<{}>({}))", name(mma_.precision), element);
    }
    return mma_.precision == Type::kF32 ? element : fmt::format("widen({})", element);
  }

  void fma_step(const Expr& step, int vector) {
    const int rows = scope_.kernel.rows.per_thread();
    const int cols = cols_;
    for (const View& view : lhs_.views) {
      out_.line("{} {}[{}];", name(stored_type(view)), lhs_.array(view), rows);
      out_.unrolled("i", rows, 1, [&](const Expr& i) {
        out_.line("load<1>(&{}[{}], {});", lhs_.array(view), i,
                  scope_.checked_address(view, {scope_.point(i, 0).row, step}));
      });
    }
    for (const View& view : rhs_.views) {
      out_.line("{} {}[{}];", name(stored_type(view)), rhs_.array(view), cols);
      out_.unrolled("j", cols, vector, [&](const Expr& j) {
        out_.line("load<{}>(&{}[{}], {});", vector, rhs_.array(view), j,
                  scope_.checked_address(view, {step, scope_.point(0, first_ + j).col}));
      });
    }
    for_each_product(rows, cols, [&](const Mma::Product& product, const Expr& i, const Expr& j) {
      multiply_add(product, i, j, fmt::format("{}[{}]", lhs_.array(product.lhs), i),
                   fmt::format("{}[{}]", rhs_.array(product.rhs), j));
    });
  }

  void multiply_add(const Mma::Product& product, const Expr& i, const Expr& j,
                    const std::string& lhs, const std::string& rhs) {
    const std::string sum = fmt::format("{}[{}][{}]", sum_of(product), i, j);
    if (is_integer(mma_.precision)) {
      out_.line("{} += {}.value * {}.value;", sum, lhs, rhs);
    } else {
      out_.line("{0} = fmaf({1}, {2}, {0});", sum, operand(product.lhs, lhs),
                operand(product.rhs, rhs));
    }
  }

  /// Selected outputs share no operands, so each is summed by itself.
  void emit_selected() {
    out_.loop("i", scope_.kernel.slots, 1, 0, [&](const Expr& i) {
      out_.line("if (!selection.warp_has({})) break;", i);
      const Point at = scope_.point(i, 0);
      const Mma::Product& product = mma_.products.front();
      if (instruction_.feed == Feed::kRotated) {
        out_.line("{}<{}>({}[{}][0], {}, {});", instruction_.name, mma_.depth(), product.to, i,
                  scope_.address(product.lhs, {at.row, 0}),
                  scope_.address(product.rhs, {0, at.col}));
        return;
      }
      for_each_step(fma_unroll(), [&](const Expr& step) {
        out_.line("f32 lhs, rhs;");
        out_.line("load<1>(&lhs, {});", scope_.checked_address(product.lhs, {at.row, step}));
        out_.line("load<1>(&rhs, {});", scope_.checked_address(product.rhs, {step, at.col}));
        multiply_add(product, i, 0, "lhs", "rhs");
      });
    });
  }

  void tensor_core_step(const Expr& step) {
    const int m = instruction_.m;
    const int n = instruction_.n;
    const int k = instruction_.k;
    const int down = scope_.kernel.rows.per_warp() / m;
    const int across = cols_ / 2;
    const int lhs_registers = instruction_.registers(m, k);
    const int rhs_registers = instruction_.registers(k, n);

    for (const View& view : lhs_.views) {
      out_.line("uint32_t {}[{}];", lhs_.array(view), down * lhs_registers);
      out_.unrolled("i", down, 1, [&](const Expr& i) {
        fetch({lhs_.array(view), i * lhs_registers, view, Expr::variable("warp_row") + i * m, step},
              instruction_.lhs, m, k);
      });
    }
    for (const View& view : rhs_.views) {
      out_.line("uint32_t {}[{}];", rhs_.array(view), across * rhs_registers);
      out_.unrolled("j", across, instruction_.feed == Feed::kMatrices ? 2 : 1, [&](const Expr& j) {
        fetch({rhs_.array(view), j * rhs_registers, view, step,
               Expr::variable("warp_col") + (first_ / 2 + j) * n},
              instruction_.rhs, k, n);
      });
    }
    for_each_product(down, across, [&](const Mma::Product& product, const Expr& i, const Expr& j) {
      out_.line("{0}(&{1}[{2}][{3}], &{1}[{4}][{3}], &{5}[{6}], &{7}[{8}]);", instruction_.name,
                sum_of(product), i * 2, j * 2, i * 2 + 1, lhs_.array(product.lhs),
                i * lhs_registers, rhs_.array(product.rhs), j * rhs_registers);
    });
  }

  bool by_columns(const View& view) const {
    return is_by_columns(scope_.program, scope_.kernel, view);
  }

  void warpgroup_step(const Expr& step) {
    const auto descriptor = [&](const View& view, const Point& at) {
      Point start{view.rows.start + at.row, view.cols.start + at.col};
      if (by_columns(view)) std::swap(start.row, start.col);
      return fmt::format("descriptor({}, {}, {}, {})", view.buffer, view.stage, start.row,
                         start.col);
    };
    const Expr top = Expr::variable("warp") / kWarpgroupWarps * (kWarpgroupWarps * instruction_.m);
    for (const auto& [to, lhs, rhs] : mma_.products) {
      out_.line("{}{}({}, {}, {});", instruction_.name,
                takes_layouts(instruction_)
                    ? fmt::format("<{}, {}>", by_columns(lhs), !by_columns(rhs))
                    : "",
                to, descriptor(lhs, {top, step}), descriptor(rhs, {step, 0}));
    }
  }

  /// A fragment's place in registers and in shared memory.
  struct Place {
    std::string array;
    Expr first;
    const View& view;
    Expr row, col;
  };

  void fetch_matrices(const Place& place, bool is_rhs) {
    const Expr lane = Expr::variable("lane");
    const int chunk = kMaxAccessBytes / bytes(mma_.precision);
    const Point offset = by_columns(place.view)
                             ? Point{lane / 8 % 2 * chunk, lane / 16 * 8 + lane % 8}
                             : Point{lane % 16, lane / 16 * chunk};
    out_.line("load_matrices{}(&{}[{}], {});",
              is_rhs != by_columns(place.view) ? "_transposed" : "", place.array, place.first,
              scope_.address(place.view, {place.row + offset.row, place.col + offset.col}));
  }

  void fetch(const Place& place, const Fragment& layout, int rows, int cols) {
    if (instruction_.feed == Feed::kMatrices)
      return fetch_matrices(place, &layout == &instruction_.rhs);
    const int down = rows / layout.rows.lanes;
    for (int index = 0; index < instruction_.registers(rows, cols); ++index) {
      const Expr row =
          place.row + lane_offset(layout.rows) + element_offset(layout.rows, index % down);
      const Expr col =
          place.col + lane_offset(layout.cols) + element_offset(layout.cols, index / down);
      out_.line("{}[{}] = __float_as_uint({});", place.array, place.first + index,
                operand(place.view, "*" + scope_.address(place.view, {row, col})));
    }
  }

  template <class Write>
  void for_each_product(int down, int across, Write write) {
    for (const Mma::Product& product : mma_.products) {
      out_.unrolled("i", down, 1, [&](const Expr& i) {
        out_.unrolled("j", across, 1, [&](const Expr& j) { write(product, i, j); });
      });
    }
  }

  const KernelScope& scope_;
  CudaWriter& out_;
  const Mma& mma_;
  const Instruction& instruction_;
  Operands lhs_, rhs_;
  // The columns of a thread's array that are being summed.
  Expr first_ = 0;
  int cols_ = scope_.array_cols();
};

}  // namespace

void emit_tile(const KernelScope& scope, const Mma& mma) { MmaEmitter(scope, mma).emit(); }

}  // namespace lora::codegen
