// Traversals of a statement tree. Each takes a const or a mutable one.
#pragma once

#include <type_traits>

#include "ir/kernel.hpp"
#include "ir/support.hpp"

namespace lora::ir {

template <class Node, class Like>
using ConstLike = std::conditional_t<std::is_const_v<Like>, const Node, Node>;

template <class Node>
bool is(const Statement& statement) {
  return std::holds_alternative<Node>(statement);
}

/// The statements directly inside `statement`, or null for a leaf.
template <class S>
ConstLike<Body, S>* body_of(S& statement) {
  if (auto* loop = std::get_if<Loop>(&statement)) return &loop->body;
  if (auto* branch = std::get_if<If>(&statement)) return &branch->body;
  if (auto* every = std::get_if<Every>(&statement)) return &every->body;
  if (auto* select = std::get_if<Select>(&statement)) return &select->body;
  if (auto* produce = std::get_if<Produce>(&statement)) return &produce->body;
  if (auto* consume = std::get_if<Consume>(&statement)) return &consume->body;
  return nullptr;
}

/// Visits every statement, parents first.
template <class B, class Visit>
void for_each_statement(B& body, const Visit& visit) {
  for (auto& statement : body) {
    visit(statement);
    if (auto* inner = body_of(statement)) for_each_statement(*inner, visit);
  }
}

template <class Node, class B>
std::vector<ConstLike<Node, B>*> find_all(B& body) {
  std::vector<ConstLike<Node, B>*> found;
  for_each_statement(body, [&](auto& statement) {
    if (auto* node = std::get_if<Node>(&statement)) found.push_back(node);
  });
  return found;
}

/// Visits the views that `statement` itself names.
template <class S, class Visit>
void for_each_view(S& statement, const Visit& visit) {
  if (auto* load = std::get_if<Load>(&statement)) visit(load->from);
  if (auto* store = std::get_if<Store>(&statement)) visit(store->to);
  if (auto* survey = std::get_if<Survey>(&statement)) visit(survey->from);
  if (auto* select = std::get_if<Select>(&statement)) visit(select->risk);
  if (auto* audit = std::get_if<Audit>(&statement)) {
    visit(audit->guess);
    visit(audit->risk);
  }
  if (auto* copy = std::get_if<Copy>(&statement)) {
    visit(copy->to);
    visit(copy->from);
  }
  if (auto* mma = std::get_if<Mma>(&statement)) {
    for (auto& product : mma->products) {
      visit(product.lhs);
      visit(product.rhs);
    }
  }
}

/// Visits the rows and columns of a statement that depends on where its tile lies, but has no view.
template <class S, class Visit>
void for_each_place(S& statement, const Visit& visit) {
  if (auto* seed = std::get_if<Seed>(&statement)) visit(seed->rows, seed->cols);
  if (auto* rescale = std::get_if<Rescale>(&statement)) visit(rescale->rows, rescale->cols);
}

/// Visits the expressions that `statement` itself holds.
template <class S, class Visit>
void for_each_expr(S& statement, const Visit& visit) {
  for_each_view(statement, [&](auto& view) {
    visit(view.stage);
    visit(view.rows.start);
    visit(view.cols.start);
  });
  for_each_place(statement, [&](auto& rows, auto& cols) {
    visit(rows.start);
    visit(cols.start);
  });
  if (auto* let = std::get_if<Let>(&statement)) visit(let->value);
  if (auto* loop = std::get_if<Loop>(&statement)) visit(loop->extent);
  if (auto* branch = std::get_if<If>(&statement)) visit(branch->condition);
  if (auto* every = std::get_if<Every>(&statement)) visit(every->period);
}

inline Body substitute(Body body, const std::string& variable, const Expr& value) {
  for_each_statement(body, [&](Statement& statement) {
    for_each_expr(statement, [&](Expr& expr) { expr = expr.substitute(variable, value); });
  });
  return body;
}

/// Puts `replacement` in the place of `node`, which is somewhere in `body`. Pointers into the
/// enclosing list of statements die with it. Returns whether it was found.
template <class Node>
bool replace(Body& body, const Node& node, const Body& replacement) {
  for (auto at = body.begin(); at != body.end(); ++at) {
    if (std::get_if<Node>(&*at) == &node) {
      body.insert(body.erase(at), replacement.begin(), replacement.end());
      return true;
    }
    if (Body* inner = body_of(*at); inner && replace(*inner, node, replacement)) return true;
  }
  return false;
}

}  // namespace lora::ir
