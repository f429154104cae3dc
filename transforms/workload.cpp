#include "transforms/workload.hpp"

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
