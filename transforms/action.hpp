#pragma once

#include <string>
#include <vector>

#include "ir/target.hpp"
#include "transforms/transformation.hpp"

namespace lora::transforms {

/// One use of a transformation, such as `double_buffer(kernel=Y, loop=k, stages=3)`.
struct Action {
  const Transformation* transformation = nullptr;
  Arguments arguments;

  /// Reads the text form. Parameters may come in any order.
  static Action parse(std::string_view text);
  std::string text() const;

  /// The text up to the last parameter that says where the action applies.
  std::string site() const;

  /// Every transformation's first parameter names an operation.
  const std::string& op() const { return std::get<std::string>(arguments.front()); }

  /// `seed`, mixed with the first `count` arguments except the operation's name.
  uint64_t hash(uint64_t seed, size_t count) const;

  /// The rewritten and verified program. A refusal begins with the action's text.
  ir::Program apply(const ir::Program& before, const ir::Target& target) const;

  bool operator==(const Action&) const = default;
};

using Actions = std::vector<Action>;

/// The actions of `transformation` worth trying on `program`. Some may yet be refused.
Actions candidates(const Transformation& transformation, const ir::Program& program);

/// Applies the actions in order. A refusal names the step.
ir::Program apply_all(const Actions& actions, ir::Program program, const ir::Target& target);

}  // namespace lora::transforms
