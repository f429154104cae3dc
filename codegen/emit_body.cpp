#include "codegen/emit_body.hpp"

#include "codegen/emit_mma.hpp"
#include "codegen/emit_tile.hpp"
#include "ir/printer.hpp"
#include "ir/walk.hpp"

namespace lora::codegen {

using namespace ir;

namespace {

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

  void emit() {
    declare_thread();
    declare_shared();
    for (const RegisterTile& tile : kernel_.registers) {
      out_.line("{}{} {}[{}][{}];", tile.parked ? "alignas(16) " : "", name(tile.type), tile.name,
                scope_.array_rows(), scope_.array_cols());
      if (tile.parked) out_.line("park({});", tile.name);
    }
    out_.blank();
    // All threads make a selection together, so there the roles part only inside it.
    kernel_.slots > 0 ? emit(kernel_.body) : emit_roles(kernel_.body);
  }

 private:
  void declare_thread() {
    const Expr warp = Expr::variable("warp");
    // The shuffle shows the compiler that a warp takes its role, and makes its descriptors, as one.
    out_.line("const int thread = threadIdx.x, lane = thread % {};", kWarpSize);
    out_.line("const int warp = {};",
              fmt::format(fmt::runtime(kernel_.ring > 0 ? "__shfl_sync(0xffffffff, thread / {}, 0)"
                                                        : "thread / {}"),
                          kWarpSize));
    if (kernel_.slots > 0) return;
    out_.line("const int warp_row = {}, warp_col = {};",
              warp / kernel_.cols.warps * kernel_.rows.per_warp(),
              warp % kernel_.cols.warps * kernel_.cols.per_warp());
    out_.line("const int thread_row = {}, thread_col = {};",
              Expr::variable("warp_row") + lane_offset(kernel_.rows.spread),
              Expr::variable("warp_col") + lane_offset(kernel_.cols.spread));
  }

  /// The next `bytes` of shared memory.
  Expr take_storage(int bytes) {
    return Expr::variable("storage") + std::exchange(stored_, stored_ + bytes);
  }

  void declare_shared() {
    if (kernel_.shared_bytes() > 0)
      out_.line("extern __shared__ __align__(1024) unsigned char storage[];");
    for (const SharedTile& tile : kernel_.shared) {
      out_.line("const Shared<{}, {}, {}, {}> {}({});", name(tile.type), tile.rows,
                tile.pitch_bytes() / bytes(tile.type), tile.swizzled, tile.name,
                take_storage(tile.bytes()));
    }
    if (kernel_.survey_bytes() > 0)
      out_.line("Moments* const survey_parts = reinterpret_cast<Moments*>({});",
                take_storage(kernel_.survey_bytes()));
    if (const int size = kernel_.staging_bytes())
      out_.line("unsigned char* const staging = {} + warp * {};", take_storage(size),
                size / (kernel_.threads() / kWarpSize));
    if (kernel_.ring > 0) {
      out_.line("Ring<{}, {}> ring({}, {});", kernel_.ring, kernel_.cluster,
                take_storage(kernel_.ring_bytes()), kernel_.threads() / kWarpSize);
    }
  }

  void emit_roles(const Body& body) {
    if (kernel_.ring == 0) return emit(body);
    const auto producer = [&] {
      if (kernel_.lends_registers) out_.line("shrink_registers<{}>();", kProducerRegisters);
      out_.block(fmt::format("if (thread == {})", kernel_.threads()), [&] {
        emit(producers_part(body));
        if (kernel_.cluster > 1) out_.line("ring.meet_cluster();");
      });
    };
    const auto consumers = [&] {
      if (kernel_.lends_registers) out_.line("grow_registers<{}>();", kernel_.register_limit());
      if (kernel_.staggered)
        out_.line("const Turns<{}> turns(warp);", kernel_.threads() / kWarpSize / kWarpgroupWarps);
      emit(consumers_part(body));
    };

    out_.branch(fmt::format("warp >= {}", kernel_.threads() / kWarpSize), producer, consumers);
  }

  void emit(const Body& body) {
    for (const Statement& statement : body) match(statement, [&](const auto& node) { emit(node); });
  }

  template <class TileStatement>
  void emit(const TileStatement& node) {
    out_.line("// {}", to_text(node));
    emit_tile(scope_, node);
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
    const auto loads = [](const Mma* mma) { return mma->instruction->feed != Feed::kDescriptors; };
    if (any_of(find_all<Mma>(consume.body), loads)) out_.line("ring.finish_loads();");
    out_.line("ring.end_consuming();");
  }

  void emit(const Select& select) {
    out_.line("Selection<{}, {}, {}, {}> selection({}, {}, {}.cols, {}, {}, tally);",
              kernel_.rows.extent, kernel_.cols.extent, kernel_.threads(), kernel_.slots,
              take_storage(kernel_.selection_bytes()), select.risk.buffer,
              find_all<Store>(select.body).front()->to.buffer, select.risk.rows.start,
              select.risk.cols.start);
    out_.block("while (selection.next())", [&] { emit_roles(select.body); });
  }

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

  void emit(const Every& every) {
    if (every.period == 1) return emit(every.body);
    out_.block(fmt::format("if (--{} == 0)", countdown(every)), [&] {
      out_.line("{} = {};", countdown(every), every.period);
      emit(every.body);
    });
  }

  static std::string countdown(const Every& every) {
    return fmt::format("{}_until_{}", every.loop, std::get<Compute>(every.body.front()).to);
  }

  void emit_serial(const Loop& loop) {
    Body body = loop.body;
    std::vector<Every*> rare = find_all<Every>(body);
    std::erase_if(rare, [](const Every* every) { return every->period == 1; });
    if (rare.empty())
      return out_.loop(loop.name, loop.extent, 1, loop.unroll, [&](const Expr&) { emit(body); });

    // The rarest becomes an outer loop. As a branch it has the compiler copy the sums about in
    // every iteration.
    const Every last = *rare.back();
    rare.pop_back();
    for (const Every* every : rare) out_.line("int {} = {};", countdown(*every), every->period);
    replace(body, *find_all<Every>(body).back(), {});
    out_.block(fmt::format("for (int {0} = 0; {0} < {1};)", loop.name, loop.extent), [&] {
      out_.line("const int due = {0} + {1}, stop = min(due, {2});", loop.name, last.period,
                loop.extent);
      out_.directive(fmt::format("#pragma unroll {}", loop.unroll));
      out_.block(fmt::format("for (; {0} < stop; ++{0})", loop.name), [&] { emit(body); });
      out_.line("if (stop < due) break;");
      emit(last.body);
    });
  }

  void emit(const Loop& loop) {
    const auto inner = [&] { emit(loop.body); };
    const Expr block = Expr::variable("blockIdx.x");
    const auto bind = [&](const Expr& index) {
      emit(Let{loop.name, index});
      inner();
    };
    switch (loop.binding) {
      case Loop::Binding::kSerial: return emit_serial(loop);
      case Loop::Binding::kPersistent:
        return out_.block(fmt::format("for (int {0} = {1}; {0} < {2}; {0} += {3})", loop.name,
                                      block / kernel_.cluster, loop.extent,
                                      Expr::variable("gridDim.x") / kernel_.cluster),
                          inner);
      case Loop::Binding::kBlockX: return bind(block / kernel_.cluster);
      case Loop::Binding::kBlockY: return bind(Expr::variable("blockIdx.y"));
      case Loop::Binding::kCluster: return bind(block % kernel_.cluster);
    }
  }

  const KernelScope& scope_;
  const Kernel& kernel_;
  CudaWriter& out_;
  int stored_ = 0;
};

}  // namespace

void emit_body(const KernelScope& scope) { BodyEmitter(scope).emit(); }

}  // namespace lora::codegen
