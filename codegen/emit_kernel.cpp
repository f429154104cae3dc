#include "codegen/emit_kernel.hpp"

#include <fmt/ranges.h>

#include "codegen/emit_body.hpp"
#include "codegen/emit_tile.hpp"
#include "ir/walk.hpp"

namespace lora::codegen {

using namespace ir;

namespace {

/// What a block may use without asking for more.
constexpr int kDefaultSharedBytes = 48 * 1024;

struct Parameter {
  std::string type, name;
  std::string argument = name;
};

std::vector<const Copy*> bulk_copies(const Kernel& kernel) {
  std::vector<const Copy*> copies = find_all<Copy>(kernel.body);
  std::set<std::string> maps;
  std::erase_if(copies, [&](const Copy* copy) {
    return copy->kind != Copy::Kind::kBulk || !maps.insert(map_variable(*copy)).second;
  });
  return copies;
}

std::string map_argument(const Op& op, const Copy& copy) {
  return op.name + "_" + map_variable(copy);
}

const Loop* persistent_loop(const Kernel& kernel) {
  const Loop& outermost = std::get<Loop>(kernel.body.front());
  return outermost.binding == Loop::Binding::kPersistent ? &outermost : nullptr;
}

bool is_ahead(const Program& program, const Op& op) {
  return &op == &program.ops.front() && starts_ahead(program);
}

void add_inputs(const Gain& gain, std::set<std::string>& inputs) {
  inputs.insert(gain.times.begin(), gain.times.end());
  inputs.insert(gain.over.begin(), gain.over.end());
}

/// What the kernel is told by the guard, and tells it.
void add_guard_parameters(const Program& program, const Kernel& kernel,
                          std::vector<Parameter>& all) {
  std::set<std::string> scales;
  for (const Compute* compute : find_all<Compute>(kernel.body)) {
    add_inputs(compute->gain, scales);
    if (compute->function == Compute::Function::kRisk)
      all.push_back({"float", "underflow", "watch->underflow()"});
  }
  std::set<std::string> lines;
  for (const Seed* seed : find_all<Seed>(kernel.body)) add_inputs(seed->gain, lines);
  for (const Rescale* rescale : find_all<Rescale>(kernel.body)) add_inputs(rescale->gain, lines);
  for (const std::string& input : lines) {
    all.push_back({"const Global<const f32>", lines_variable(input),
                   fmt::format("watch->lines({})", program.input_index(input))});
  }
  for (const std::string& input : scales) all.push_back({"float", scale_variable(input)});
  for (const Survey* survey : find_all<Survey>(kernel.body))
    all.push_back({"const Global<f32>", digest_variable(*survey)});
  if (kernel.slots > 0) all.push_back({"Tally*", "tally", "watch->tally()"});
}

std::vector<Parameter> parameters(const Program& program, const Op& op) {
  const auto& kernel = std::get<Kernel>(op.node);
  std::vector<Parameter> all;
  for (const Copy* copy : bulk_copies(kernel))
    all.push_back(
        {"const LORA_GRID_CONSTANT CUtensorMap", map_variable(*copy), map_argument(op, *copy)});
  for (const std::string& tensor : reads(op))
    all.push_back(
        {fmt::format("const Global<const {}>", name(program.tensor(tensor).type)), tensor});
  for (const std::string& tensor : writes(op))
    all.push_back({fmt::format("const Global<{}>", name(program.tensor(tensor).type)), tensor});
  for (const std::string& input : orders_used(program, kernel))
    all.push_back({"const Order", order_variable(input)});
  for (const std::string& scalar : program.scalars) all.push_back({"float", scalar});
  add_guard_parameters(program, kernel, all);
  if (is_ahead(program, op)) all.push_back({"const Veto", "veto", "watch->veto()"});
  if (persistent_loop(kernel) != nullptr) all.push_back({"int", kMultiprocessors});
  for (const std::string& size : program.sizes()) all.push_back({"int", size});
  return all;
}

Expr grid_extent(const Kernel& kernel, Loop::Binding binding) {
  const bool is_x = binding == Loop::Binding::kBlockX;
  for (const Loop* loop : find_all<Loop>(kernel.body)) {
    if (loop->binding == binding) return loop->extent * (is_x ? kernel.cluster : 1);
    if (loop->binding == Loop::Binding::kPersistent && is_x)
      return Expr::variable(kMultiprocessors) / kernel.cluster * kernel.cluster;
  }
  return 1;
}

}  // namespace

std::string function_name(const Op& op) { return "kernel_" + op.name; }

void emit_kernel(CudaWriter& out, const Program& program, const Op& op) {
  const auto& kernel = std::get<Kernel>(op.node);
  out.line(
      "__global__ void {}__launch_bounds__({}{}) {}(",
      kernel.cluster > 1 ? fmt::format("LORA_CLUSTER({}) ", kernel.cluster) : "",
      kernel.launched_threads(),
      kernel.resident > 1 || kernel.lends_registers ? fmt::format(", {}", kernel.resident) : "",
      function_name(op));
  const std::vector<Parameter> all = parameters(program, op);
  for (size_t index = 0; index + 1 < all.size(); ++index)
    out.line("    {} {},", all[index].type, all[index].name);
  out.block(fmt::format("    {} {})", all.back().type, all.back().name), [&] {
    // A build may be for other cards. There the self-check finds the output unwritten.
    out.directive(kernel.ring > 0
                      ? "#ifdef __CUDA_ARCH_FEAT_SM90_ALL"
                      : fmt::format("#if __CUDA_ARCH__ >= {}0", kTargets.front().capability));
    if (is_ahead(program, op)) out.line("if (veto.holds()) return;");
    emit_body({program, kernel, out});
    out.directive("#endif");
  });
}

void emit_preparation(CudaWriter& out, const Op& op) {
  const auto& kernel = std::get<Kernel>(op.node);
  if (kernel.shared_bytes() > kDefaultSharedBytes) {
    out.line(
        "host.check(cudaFuncSetAttribute({}, cudaFuncAttributeMaxDynamicSharedMemorySize, {}));",
        function_name(op), kernel.shared_bytes());
  }
  for (const Copy* copy : bulk_copies(kernel)) {
    const SharedTile& tile = *find_named(kernel.shared, copy->to.buffer);
    out.line("const CUtensorMap {} = tensor_map(host, {}, {}, {}, /*swizzled=*/{});",
             map_argument(op, *copy), copy->from.buffer,
             tile.rows / (copy->multicast ? kernel.cluster : 1), tile.panel_cols(), tile.swizzled);
  }
}

void emit_launch(CudaWriter& out, const Program& program, const Op& op) {
  const auto& kernel = std::get<Kernel>(op.node);
  if (const Loop* loop = persistent_loop(kernel)) out.line("if ({} > 0)", loop->extent);
  out.line("{}<<<dim3({}, {}), {}, {}, host.stream({})>>>(", function_name(op),
           grid_extent(kernel, Loop::Binding::kBlockX), grid_extent(kernel, Loop::Binding::kBlockY),
           kernel.launched_threads(), kernel.shared_bytes(), op.stream);
  std::vector<std::string> arguments;
  for (const Parameter& each : parameters(program, op)) arguments.push_back(each.argument);
  out.line("    {});", fmt::join(arguments, ", "));
  out.line("host.check(cudaGetLastError());");
  for (const Survey* survey : find_all<Survey>(kernel.body)) {
    out.line("watch->digest(host.stream({}), {}, {});", op.stream,
             program.input_index(survey->from.buffer), digest_variable(*survey));
  }
}

}  // namespace lora::codegen
