#include "transforms/workload.hpp"

#include <fmt/ranges.h>

#include "ir/support.hpp"

namespace lora::transforms {

using namespace ir;

std::string Workload::name() const { return fmt::format("{}_{}", mode.name, scale.name); }

std::vector<Workload> all_workloads() {
  std::vector<Workload> all;
  for (const Mode& mode : kModes) {
    for (const Scale& scale : kScales) all.push_back({mode, scale});
  }
  return all;
}

Workload workload_named(std::string_view name) {
  std::vector<std::string> known;
  for (const Workload& workload : all_workloads()) {
    if (workload.name() == name) return workload;
    known.push_back(workload.name());
  }
  refuse("a workload is one of {}; not '{}'", fmt::join(known, ", "), name);
}

SizeRange SizeRange::of(double least, double greatest) {
  // Below this a line has too few values for the guard's statistics. Above it a grid is too tall.
  constexpr int kMinSize = 256;
  constexpr int kMaxSize = 32768;
  for (const double size : {least, greatest}) {
    require(size >= kMinSize && size <= kMaxSize && size == std::floor(size),
            "sizes are integers from {} to {}, not {}", kMinSize, kMaxSize, size);
  }
  require(least <= greatest, "the least size is above the greatest");
  return {static_cast<int>(least), static_cast<int>(greatest)};
}

Program reference_program(const Mode& mode) {
  const Expr m = Expr::variable("M");
  const Expr k = Expr::variable("K");
  const Expr n = Expr::variable("N");
  const Expr rank = 16;
  const auto tensor = [](const char* name, const Expr& rows, const Expr& cols) {
    return Tensor{name, Type::kF32, rows, cols};
  };
  const auto product = [&](const char* result, const char* lhs, const char* rhs) {
    return Op{result, Matmul{result, {{lhs, rhs}}, mode.precision}};
  };
  return {.tensors = {tensor("W", m, k), tensor("X", k, n), tensor("A", m, rank),
                      tensor("B", k, rank), tensor("WX", m, n), tensor("Bt", rank, k),
                      tensor("BtX", rank, n), tensor("ABtX", m, n), tensor("Y", m, n)},
          .inputs = {"W", "X", "A", "B"},
          .output = "Y",
          .ops = {product("WX", "W", "X"),
                  {"Bt", Transpose{"Bt", "B"}},
                  product("BtX", "Bt", "X"),
                  product("ABtX", "A", "BtX"),
                  {"Y", Add{"Y", "WX", "ABtX"}}}};
}

}  // namespace lora::transforms
