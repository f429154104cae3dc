#include "codegen/emit_mma.hpp"

#include <fmt/ranges.h>

#include <algorithm>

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
    if (instruction_.feed == Feed::kDescriptors) {
      out_.line("begin_products({});", mma_.to);
      for_each_step(0, [&](const Expr& step) { warpgroup_step(step); });
      out_.line("await_products({});", mma_.to);
      return;
    }
    if (instruction_.on_tensor_cores()) {
      for_each_step(0, [&](const Expr& step) { tensor_core_step(step); });
      return;
    }
    const int unroll = mma_.depth() > kMaxUnrolledSteps ? kMaxUnrolledSteps : 0;
    // Right operands have the same width, so the first one's alignment is that of all.
    scope_.with_vector(rhs_.views.front(), mma_.vector, [&](int vector) {
      for_each_step(unroll, [&](const Expr& step) { fma_step(step, vector); });
    });
  }

 private:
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
    const int cols = scope_.kernel.cols.per_thread();
    for (const View& view : lhs_.views) {
      out_.line("{} {}[{}];", name(stored_type(view)), lhs_.array(view), rows);
      out_.unrolled("i", rows, 1, [&](const Expr& i) {
        out_.line("load<1>(&{}[{}], {});", lhs_.array(view), i,
                  scope_.checked_address(view, scope_.row(i), step));
      });
    }
    for (const View& view : rhs_.views) {
      out_.line("{} {}[{}];", name(stored_type(view)), rhs_.array(view), cols);
      out_.unrolled("j", cols, vector, [&](const Expr& j) {
        out_.line("load<{}>(&{}[{}], {});", vector, rhs_.array(view), j,
                  scope_.checked_address(view, step, scope_.col(j)));
      });
    }
    for_each_product(rows, cols, [&](const Mma::Product& product, const Expr& i, const Expr& j) {
      out_.line("{0}[{1}][{2}] = fmaf({3}, {4}, {0}[{1}][{2}]);", mma_.to, i, j,
                operand(product.lhs, fmt::format("{}[{}]", lhs_.array(product.lhs), i)),
                operand(product.rhs, fmt::format("{}[{}]", rhs_.array(product.rhs), j)));
    });
  }

  void tensor_core_step(const Expr& step) {
    const int m = instruction_.m;
    const int n = instruction_.n;
    const int k = instruction_.k;
    const int down = scope_.kernel.rows.per_warp() / m;
    const int across = scope_.kernel.cols.per_warp() / n;
    const int lhs_registers = instruction_.registers(m, k);
    const int rhs_registers = instruction_.registers(k, n);

    for (const View& view : lhs_.views) {
      out_.line("uint32_t {}[{}];", lhs_.array(view), down * lhs_registers);
      out_.unrolled("i", down, 1, [&](const Expr& i) {
        fetch({lhs_.array(view), i * lhs_registers, view, Expr::variable("warp_row") + i * m, step},
              instruction_.lhs, m, k, "load_matrices");
      });
    }
    for (const View& view : rhs_.views) {
      out_.line("uint32_t {}[{}];", rhs_.array(view), across * rhs_registers);
      out_.unrolled("j", across, instruction_.feed == Feed::kMatrices ? 2 : 1, [&](const Expr& j) {
        fetch({rhs_.array(view), j * rhs_registers, view, step, Expr::variable("warp_col") + j * n},
              instruction_.rhs, k, n, "load_matrices_transposed");
      });
    }
    for_each_product(down, across, [&](const Mma::Product& product, const Expr& i, const Expr& j) {
      out_.line("{0}(&{1}[{2}][{3}], &{1}[{4}][{3}], &{5}[{6}], &{7}[{8}]);", instruction_.name,
                mma_.to, i * 2, j * 2, i * 2 + 1, lhs_.array(product.lhs), i * lhs_registers,
                rhs_.array(product.rhs), j * rhs_registers);
    });
  }

  void warpgroup_step(const Expr& step) {
    const auto descriptor = [](const View& view, const Expr& row, const Expr& col) {
      return fmt::format("descriptor({}, {}, {}, {})", view.buffer, view.stage,
                         view.rows.start + row, view.cols.start + col);
    };
    const Expr top = Expr::variable("warp") / kWarpgroupWarps * (kWarpgroupWarps * instruction_.m);
    for (const auto& [lhs, rhs] : mma_.products) {
      out_.line("{}({}, {}, {});", instruction_.name, mma_.to, descriptor(lhs, top, step),
                descriptor(rhs, step, 0));
    }
  }

  /// A fragment's place in registers and in shared memory.
  struct Place {
    std::string array;
    Expr first;
    const View& view;
    Expr row, col;
  };

  void fetch(const Place& place, const Fragment& layout, int rows, int cols,
             std::string_view load_matrices) {
    if (instruction_.feed == Feed::kMatrices) {
      const Expr lane = Expr::variable("lane");
      out_.line("{}(&{}[{}], {});", load_matrices, place.array, place.first,
                scope_.address(place.view, place.row + lane % 16, place.col + lane / 16 * 8));
      return;
    }
    const int down = rows / layout.rows.lanes;
    for (int index = 0; index < instruction_.registers(rows, cols); ++index) {
      const Expr row =
          place.row + lane_offset(layout.rows) + element_offset(layout.rows, index % down);
      const Expr col =
          place.col + lane_offset(layout.cols) + element_offset(layout.cols, index / down);
      out_.line("{}[{}] = __float_as_uint({});", place.array, place.first + index,
                operand(place.view, "*" + scope_.address(place.view, row, col)));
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
};

}  // namespace

void emit_mma(const KernelScope& scope, const Mma& mma) { MmaEmitter(scope, mma).emit(); }

}  // namespace lora::codegen
