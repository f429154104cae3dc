#pragma once

#include <memory>
#include <optional>

#include "transforms/trace.hpp"

namespace lora::mcts {

/// Closes a space. Each row lists what may be done at one site, and other sites are left alone.
struct Menu {
  /// An empty item leaves the site alone. At least one item is an action.
  using Row = std::vector<std::optional<transforms::Action>>;

  std::vector<Row> rows;

  bool offers(const transforms::Action& action) const;
  bool may_leave(const std::string& site) const;
};

/// The schedules that a search may propose.
struct Space {
  const ir::Target* target = nullptr;
  transforms::Workload workload;
  bool library_main_product = true;  ///< Whether the main product may be a library call.
  bool producers = true;             ///< Whether a kernel may have a producer warp.
  bool library_order = true;         ///< Whether a product may be laid out in the library's order.
  std::optional<bool> integers{};    ///< Whether a product must be taken in integers, or must not.
  bool must_speculate = false;
  std::shared_ptr<const Menu> menu{};

  /// The actions of `transformation` on `program` that lie in the space, as far as can be told
  /// without applying them.
  transforms::Actions actions(const transforms::Transformation& transformation,
                              const ir::Program& program) const;
  bool allows(const ir::Program& program) const;

  /// Whether a program with no decision left is worth measuring here.
  bool wants(const ir::Program& program) const;
};

}  // namespace lora::mcts
