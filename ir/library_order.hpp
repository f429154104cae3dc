// How the library's order of summation appears in a program: as sizes that are known only at run
// time. An order is named after the input that is the left operand of the library's product.
#pragma once

#include "ir/portable/order.hpp"
#include "ir/program.hpp"

namespace lora::ir {

using Orders = std::map<std::string, Order>;

/// The variable of generated code that holds the order.
std::string order_variable(const std::string& input);

/// The positions in the whole sum, and in each of its chains.
Expr ordered_length(const std::string& input);
Expr chain_length(const std::string& input);

/// The inputs whose orders the kernel needs.
std::vector<std::string> orders_used(const Program& program, const Kernel& kernel);

/// Gives each input that has no order a single chain, and adds the orders' sizes to `sizes`.
void bind_orders(const Program& program, Orders& orders, Bindings& sizes);

/// Every size of the program, when the inputs' symbolic ones are as near `size` as they may be.
Bindings uniform_sizes(const Program& program, int size, int multiprocessors = 1);

}  // namespace lora::ir
