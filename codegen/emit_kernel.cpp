#include "codegen/emit_kernel.hpp"

#include <fmt/ranges.h>

#include "codegen/emit_mma.hpp"
#include "ir/printer.hpp"
#include "ir/walk.hpp"

namespace lora::codegen {

using namespace ir;

namespace {

/// What a block may use without asking for more.
constexpr int kDefaultSharedBytes = 48 * 1024;

std::string function_name(const Op& op) { return "kernel_" + op.name; }

std::vector<std::string> tensors_of(const Op& op) {
  std::vector<std::string> tensors = reads(op);
  for (const std::string& written : writes(op)) tensors.push_back(written);
  return tensors;
}

std::string map_name(const Copy& copy) { return copy.to.buffer + "_map"; }

std::vector<const Copy*> bulk_copies(const Kernel& kernel) {
  std::vector<const Copy*> copies = find_all<Copy>(kernel.body);
  std::erase_if(copies, [](const Copy* copy) { return copy->kind != Copy::Kind::kBulk; });
  return copies;
}

/// Each Produce, with the loops and variables around it.
Body producers_part(Body body) {
  std::erase_if(body, [](const Statement& statement) {
    const Body* inner = body_of(statement);
    return !is<Let>(statement) && !is<Produce>(statement) &&
           (inner == nullptr || find_all<Produce>(*inner).empty());
  });
  for (Statement& statement : body) {
    if (Body* inner = body_of(statement); inner != nullptr && !is<Produce>(statement))
      *inner = producers_part(*inner);
  }
  return body;
}

Body consumers_part(Body body) {
  for (const Produce* produce : find_all<Produce>(body)) replace(body, *produce, {});
  return body;
}

class BodyEmitter {
 public:
  explicit BodyEmitter(const KernelScope& scope)
      : scope_(scope), kernel_(scope.kernel), out_(scope.out) {}

  void declare() {
    const Expr warp = Expr::variable("warp");
    out_.line("const int thread = threadIdx.x, warp = thread / {0}, lane = thread % {0};",
              kWarpSize);
    out_.line("const int warp_row = {}, warp_col = {};",
              warp / kernel_.cols.warps * kernel_.rows.per_warp(),
              warp % kernel_.cols.warps * kernel_.cols.per_warp());
    out_.line("const int thread_row = {}, thread_col = {};",
              Expr::variable("warp_row") + lane_offset(kernel_.rows.spread),
              Expr::variable("warp_col") + lane_offset(kernel_.cols.spread));

    if (!kernel_.shared.empty())
      out_.line("extern __shared__ __align__(1024) unsigned char storage[];");
    int offset = 0;
    for (const SharedTile& tile : kernel_.shared) {
      out_.line("const Shared<{}, {}, {}, {}> {}({});", name(tile.type), tile.rows,
                tile.pitch_bytes() / bytes(tile.type), tile.swizzled, tile.name,
                Expr::variable("storage") + offset);
      offset += tile.bytes();
    }
    if (kernel_.ring > 0)
      out_.line("Ring<{}> ring(storage + {}, {});", kernel_.ring, offset,
                kernel_.threads() / kWarpSize);
    for (const RegisterTile& tile : kernel_.registers) {
      out_.line("{} {}[{}][{}];", name(tile.type), tile.name, kernel_.rows.per_thread(),
                kernel_.cols.per_thread());
    }
  }

  void emit_roles() {
    if (kernel_.ring == 0) return emit(kernel_.body);
    // The shuffle shows the compiler that a warp takes the branch as one.
    out_.branch(
        fmt::format("__shfl_sync(0xffffffff, warp, 0) == {}", kernel_.threads() / kWarpSize),
        [&] { out_.block("if (lane == 0)", [&] { emit(producers_part(kernel_.body)); }); },
        [&] { emit(consumers_part(kernel_.body)); });
  }

 private:
  void emit(const Body& body) {
    for (const Statement& statement : body) {
      if (is<Load>(statement) || is<Store>(statement) || is<Copy>(statement) ||
          is<Compute>(statement) || is<Mma>(statement)) {
        out_.line("// {}", to_text(statement));
      }
      match(statement, [&](const auto& node) { emit(node); });
    }
  }

  template <class Write>
  void for_each_element(int vector, Write write) {
    out_.unrolled("i", kernel_.rows.per_thread(), 1, [&](const Expr& i) {
      out_.unrolled("j", kernel_.cols.per_thread(), vector, [&](const Expr& j) { write(i, j); });
    });
  }

  void emit(const Load& load) {
    scope_.with_vector(load.from, load.vector, [&](int vector) {
      for_each_element(vector, [&](const Expr& i, const Expr& j) {
        out_.line("load<{}>(&{}[{}][{}], {});", vector, load.to, i, j,
                  scope_.checked_address(load.from, scope_.row(i), scope_.col(j)));
      });
    });
  }

  void emit(const Store& store) {
    scope_.with_vector(store.to, store.vector, [&](int vector) {
      for_each_element(vector, [&](const Expr& i, const Expr& j) {
        out_.line("store<{}>({}, &{}[{}][{}]{});", vector,
                  scope_.address(store.to, scope_.row(i), scope_.col(j)), store.from, i, j,
                  KernelScope::inside(store.to, scope_.row(i), scope_.col(j)));
      });
    });
  }

  void emit_bulk(const Copy& copy) {
    const SharedTile& tile = *find_named(kernel_.shared, copy.to.buffer);
    out_.unrolled("col", tile.cols, tile.panel_cols(), [&](const Expr& col) {
      out_.line("ring.copy_box({}, {}, {}, {});", scope_.address(copy.to, 0, col), map_name(copy),
                copy.from.rows.start, copy.from.cols.start + col);
    });
  }

  void emit(const Produce& produce) {
    int total = 0;
    for (const Copy* copy : find_all<Copy>(produce.body)) {
      total += copy->to.rows.extent * copy->to.cols.extent *
               bytes(type_of(scope_.program, kernel_, copy->to));
    }
    out_.line("const int {} = ring.begin_producing({});", kSlot, total);
    emit(produce.body);
    out_.line("ring.end_producing();");
  }

  void emit(const Consume& consume) {
    out_.line("const int {} = ring.begin_consuming();", kSlot);
    emit(consume.body);
    out_.line("ring.end_consuming();");
  }

  void emit(const Copy& copy) {
    if (copy.kind == Copy::Kind::kBulk) return emit_bulk(copy);
    scope_.with_vector(copy.from, copy.vector, [&](int vector) {
      const int threads = kernel_.threads();
      const int per_row = copy.from.cols.extent / vector;
      const int accesses = copy.from.rows.extent * per_row;
      const Expr thread = Expr::variable("thread");
      out_.loop("i", ceil_div(accesses, threads), 1, 0, [&](const Expr& i) {
        const Expr access = i * threads + thread;
        if (accesses % threads != 0) out_.line("if ({} >= {}) break;", access, accesses);
        // Spelled so that the compiler sees when a thread stays in one column.
        const bool whole_rows = threads % per_row == 0;
        out_.line("const int row = {}, col = {};",
                  whole_rows ? i * (threads / per_row) + thread / per_row : access / per_row,
                  (whole_rows ? thread : access) % per_row * vector);
        const Expr row = Expr::variable("row");
        const Expr col = Expr::variable("col");
        out_.line("{}<{}>({}, {});", copy.kind == Copy::Kind::kAsync ? "copy_async" : "copy",
                  vector, scope_.address(copy.to, row, col),
                  scope_.checked_address(copy.from, row, col));
      });
    });
  }

  void emit(const Compute& compute) {
    const auto type = [&](const std::string& tile) {
      return find_named(kernel_.registers, tile)->type;
    };
    for_each_element(1, [&](const Expr& i, const Expr& j) {
      std::vector<std::string> operands;
      for (const std::string& tile : compute.operands) {
        const std::string element = fmt::format("{}[{}][{}]", tile, i, j);
        operands.push_back(type(tile) == Type::kF32 ? element : fmt::format("widen({})", element));
      }
      if (operands.empty()) operands.emplace_back("0");
      const std::string value = fmt::format(
          "{}",
          fmt::join(operands, compute.function == Compute::Function::kSubtract ? " - " : " + "));
      out_.line("{}[{}][{}] = {};", compute.to, i, j,
                type(compute.to) == Type::kF32
                    ? value
                    : fmt::format("round_to<{}>({})", name(type(compute.to)), value));
    });
  }

  void emit(const Mma& mma) { emit_mma(scope_, mma); }
  void emit(const Let& let) { out_.line("const int {} = {};", let.name, let.value); }
  void emit(const Barrier& /*barrier*/) {
    out_.line("{}();", kernel_.ring > 0 ? fmt::format("sync_consumers<{}>", kernel_.threads())
                                        : "__syncthreads");
  }
  void emit(const Commit& /*commit*/) { out_.line("commit_copies();"); }
  void emit(const Wait& wait) { out_.line("wait_for_copies<{}>();", wait.pending); }

  void emit(const If& branch) {
    out_.block(fmt::format("if ({})", branch.condition), [&] { emit(branch.body); });
  }

  void emit(const Loop& loop) {
    if (loop.binding == Loop::Binding::kSerial) {
      out_.loop(loop.name, loop.extent, 1, loop.unroll, [&](const Expr&) { emit(loop.body); });
      return;
    }
    if (loop.binding == Loop::Binding::kPersistent) {
      out_.block(fmt::format("for (int {0} = blockIdx.x; {0} < {1}; {0} += gridDim.x)", loop.name,
                             loop.extent),
                 [&] { emit(loop.body); });
      return;
    }
    out_.line("const int {} = blockIdx.{};", loop.name,
              loop.binding == Loop::Binding::kBlockX ? 'x' : 'y');
    emit(loop.body);
  }

  const KernelScope& scope_;
  const Kernel& kernel_;
  CudaWriter& out_;
};

std::string grid_extent(const Kernel& kernel, Loop::Binding binding) {
  for (const Loop* loop : find_all<Loop>(kernel.body)) {
    if (loop->binding == binding) return loop->extent.text();
    if (loop->binding == Loop::Binding::kPersistent && binding == Loop::Binding::kBlockX)
      return "host.multiprocessors()";
  }
  return "1";
}

}  // namespace

void emit_kernel(CudaWriter& out, const Program& program, const Op& op) {
  const auto& kernel = std::get<Kernel>(op.node);
  out.line("__global__ void __launch_bounds__({}{}) {}(", kernel.launched_threads(),
           kernel.resident > 1 ? fmt::format(", {}", kernel.resident) : "", function_name(op));
  for (const Copy* copy : bulk_copies(kernel))
    out.line("    const LORA_GRID_CONSTANT CUtensorMap {},", map_name(*copy));
  for (const std::string& tensor : tensors_of(op)) {
    out.line("    const Global<{}{}> {},", contains(writes(op), tensor) ? "" : "const ",
             name(program.tensor(tensor).type), tensor);
  }
  out.block(fmt::format("    int {})", fmt::join(program.sizes(), ", int ")), [&] {
    // A build may be for other cards. There the self-check finds the output unwritten.
    out.directive(kernel.ring > 0
                      ? "#ifdef __CUDA_ARCH_FEAT_SM90_ALL"
                      : fmt::format("#if __CUDA_ARCH__ >= {}0", kTargets.front().capability));
    const KernelScope scope{program, kernel, out};
    BodyEmitter emitter(scope);
    emitter.declare();
    out.blank();
    emitter.emit_roles();
    out.directive("#endif");
  });
}

void emit_launch(CudaWriter& out, const Program& program, const Op& op) {
  const auto& kernel = std::get<Kernel>(op.node);
  if (kernel.shared_bytes() > kDefaultSharedBytes) {
    out.line(
        "host.check(cudaFuncSetAttribute({}, cudaFuncAttributeMaxDynamicSharedMemorySize, {}));",
        function_name(op), kernel.shared_bytes());
  }
  out.line("{}<<<dim3({}, {}), {}, {}, host.stream({})>>>(", function_name(op),
           grid_extent(kernel, Loop::Binding::kBlockX), grid_extent(kernel, Loop::Binding::kBlockY),
           kernel.launched_threads(), kernel.shared_bytes(), op.stream);
  for (const Copy* copy : bulk_copies(kernel)) {
    const SharedTile& tile = *find_named(kernel.shared, copy->to.buffer);
    out.line("    tensor_map(host, {}, {}, {}),", copy->from.buffer, tile.rows, tile.panel_cols());
  }
  out.line("    {}, {});", fmt::join(tensors_of(op), ", "), fmt::join(program.sizes(), ", "));
  out.line("host.check(cudaGetLastError());");
}

}  // namespace lora::codegen
