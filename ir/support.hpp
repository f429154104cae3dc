#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <string>
#include <utility>
#include <variant>

namespace lora {

/// A request that cannot be met: an illegal action, a malformed program or trace, a bad option.
/// Its text names the cause. A fault of our own is a std::logic_error instead.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> cause, Args&&... args) {
  throw Refusal(fmt::format(cause, std::forward<Args>(args)...));
}

template <class... Args>
void require(bool condition, fmt::format_string<Args...> cause, Args&&... args) {
  if (!condition) refuse(cause, std::forward<Args>(args)...);
}

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

/// Calls the case that fits the variant's alternative.
template <class Variant, class... Cases>
decltype(auto) match(Variant&& variant, Cases&&... cases) {
  return std::visit(Overloaded{std::forward<Cases>(cases)...}, std::forward<Variant>(variant));
}

template <class Range, class Value>
bool contains(const Range& range, const Value& value) {
  return std::find(range.begin(), range.end(), value) != range.end();
}

template <class Range, class Predicate>
bool any_of(const Range& range, Predicate predicate) {
  return std::any_of(range.begin(), range.end(), predicate);
}

/// The element whose `name` is `name`, or null.
template <class Range>
auto* find_named(Range& range, std::string_view name) {
  const auto found =
      std::find_if(range.begin(), range.end(), [&](const auto& each) { return each.name == name; });
  return found == range.end() ? nullptr : &*found;
}

/// The element whose `name` is `name`. Refuses if there is none, calling it a `kind`.
template <class Range>
auto& named(Range& range, std::string_view name, std::string_view kind) {
  auto* found = find_named(range, name);
  if (found == nullptr) refuse("there is no {} named {}", kind, name);
  return *found;
}

/// `stem`, or else the first of `stem2`, `stem3` and so on that is not taken.
template <class Taken>
std::string fresh_name(const std::string& stem, Taken taken) {
  std::string name = stem;
  for (int suffix = 2; taken(name); ++suffix) name = stem + std::to_string(suffix);
  return name;
}

}  // namespace lora
