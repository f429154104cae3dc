// What a transformation is. One is a small struct:
//
//   struct Unroll {
//     std::string kernel, loop;                       // Its parameters: names and integers.
//     int factor = 1;
//
//     static const About about;
//     auto fields() { return std::tie(kernel, loop, factor); }
//     static std::vector<Unroll> candidates(const ir::Program&);
//     void apply(ir::Program&) const;                 // Rewrites a private copy, or refuses.
//   };
//
// `apply` checks what only it can know. The verifier runs after it and refuses whatever is
// malformed or too large for the target, so `candidates` may offer more than is legal.
#pragma once

#include <functional>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "ir/program.hpp"
#include "ir/support.hpp"
#include "transforms/bottleneck.hpp"

namespace lora::transforms {

struct About {
  std::string_view name;
  std::vector<std::string_view> parameters;
  size_t site = 1;  ///< How many leading parameters say where it applies; the others say how.
  std::string_view summary;
  std::string_view needs;
  double appeal = 0.5;  ///< The search's prior that applying it at a site beats not doing so.
  bool lowers = false;  ///< Whether it settles how an operation runs.
  std::vector<Bottleneck> relieves{};
};

using Argument = std::variant<int, std::string>;
using Arguments = std::vector<Argument>;

/// A transformation with its type erased.
struct Transformation : About {
  Arguments blank;  ///< One value of the right type for each parameter.
  std::function<std::vector<Arguments>(const ir::Program&)> candidates;
  std::function<void(const Arguments&, ir::Program&)> apply;
};

template <class T>
Arguments arguments_of(T rewrite) {
  return std::apply([](const auto&... field) { return Arguments{field...}; }, rewrite.fields());
}

template <class T>
Transformation erase_type() {
  const auto candidates = [](const ir::Program& program) {
    std::vector<Arguments> all;
    for (T& each : T::candidates(program)) all.push_back(arguments_of(std::move(each)));
    return all;
  };
  const auto apply = [](const Arguments& arguments, ir::Program& program) {
    T rewrite;
    auto next = arguments.begin();
    const auto assign = [&]<class... Field>(Field&... field) {
      ((field = std::get<Field>(*next++)), ...);
    };
    std::apply(assign, rewrite.fields());
    rewrite.apply(program);
  };
  return {T::about, arguments_of(T{}), candidates, apply};
}

}  // namespace lora::transforms
