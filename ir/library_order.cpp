#include "ir/library_order.hpp"

#include "ir/walk.hpp"

namespace lora::ir {
namespace {

std::string tiles(const std::string& input) { return order_variable(input) + ".tiles"; }
std::string chain_tiles(const std::string& input) { return order_variable(input) + ".chain_tiles"; }

}  // namespace

std::string order_variable(const std::string& input) { return input + "_order"; }

Expr ordered_length(const std::string& input) {
  return Expr::variable(tiles(input)) * Order::kTile;
}
Expr chain_length(const std::string& input) {
  return Expr::variable(chain_tiles(input)) * Order::kTile;
}

std::vector<std::string> orders_used(const Program& program, const Kernel& kernel) {
  std::set<std::string> names;
  for_each_statement(kernel.body, [&](const Statement& statement) {
    for_each_expr(statement, [&](const Expr& expr) { expr.collect_variables(names); });
    if (const auto* mma = std::get_if<Mma>(&statement)) names.insert(tiles(mma->unless_unrounded));
    if (const auto* compute = std::get_if<Compute>(&statement))
      names.insert(tiles(compute->gain.zero_if_rounded));
  });
  std::vector<std::string> inputs = program.inputs;
  std::erase_if(inputs, [&](const std::string& input) { return !names.contains(tiles(input)); });
  return inputs;
}

void bind_orders(const Program& program, Orders& orders, Bindings& sizes) {
  for (const std::string& input : program.inputs) {
    const auto length = static_cast<int>(program.tensor(input).cols.evaluate(sizes));
    const Order& order = orders.try_emplace(input, length, length).first->second;
    sizes[tiles(input)] = order.tiles;
    sizes[chain_tiles(input)] = order.chain_tiles;
  }
}

Bindings uniform_sizes(const Program& program, int size, int multiprocessors) {
  Bindings sizes{{kMultiprocessors, multiprocessors}};
  for (const std::string& name : program.sizes()) sizes[name] = size;
  for (const auto& [name, range] : program.ranges)
    sizes[name] = std::clamp<int64_t>(size, range.least, range.greatest);
  Orders orders;
  bind_orders(program, orders, sizes);
  return sizes;
}

}  // namespace lora::ir
