#include "transforms/problem.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <list>
#include <mutex>

#include "transforms/json.hpp"
#include "transforms/reference.hpp"

namespace lora::transforms {

using namespace ir;

namespace {

/// Below this a line has too few values for the guard's statistics. Above it a grid is too tall.
constexpr SizeRange kGuarded{256, 32768};
/// A grid has room for this many rows in tiles of 16.
constexpr SizeRange kAnySize{1, 1'000'000};
constexpr double kMaxElements = 0x1p34;

int size_in(SizeRange limits, double size, std::string_view subject) {
  require(size >= limits.min && size <= limits.max && size == std::floor(size),
          "{} from {} to {}, not {}", subject, limits.min, limits.max, size);
  return static_cast<int>(size);
}

SizeRange range_in(SizeRange limits, double least, double greatest, std::string_view subject) {
  const SizeRange range{size_in(limits, least, subject), size_in(limits, greatest, subject)};
  require(least <= greatest, "the least size is above the greatest");
  return range;
}

}  // namespace

SizeRange SizeRange::of(double least, double greatest) {
  return range_in(kGuarded, least, greatest, "sizes are integers");
}

SizeRange SizeRange::of_tokens(double least, double greatest) {
  return range_in(kAnySize, least, greatest, "tokens are integers");
}

const Problem* Problem::of(std::string_view expression, std::string_view dtype,
                           const Sizes& fixed) {
  Problem problem;
  problem.expression_ = at_place("the expression", [&] { return Expression::parse(expression); });
  problem.dtype_ = find_named(kDtypes, dtype);
  require(problem.dtype_ != nullptr, "a dtype is float32, bfloat16 or float16, not '{}'", dtype);
  const std::vector<std::string> sizes = problem.expression_.sizes();
  for (const auto& [name, size] : fixed) {
    require(contains(sizes, name), "the expression has no size named '{}'; it has {}", name,
            fmt::join(sizes, ", "));
    require(name != Expression::kTokens, "tokens varies, so it takes a range");
    problem.fixed_[name] = size_in(kAnySize, size, fmt::format("the size {} is an integer", name));
  }
  for (const std::string& name : sizes) {
    require(problem.is_square() || name == Expression::kTokens || fixed.contains(name),
            "the size {} has no value", name);
  }
  static std::mutex mutex;
  static std::list<Problem> all;
  const std::lock_guard lock(mutex);
  const auto known = std::find(all.begin(), all.end(), problem);
  return known != all.end() ? &*known : &all.emplace_back(std::move(problem));
}

const Problem* Problem::course() {
  static const Problem* const course =
      of(kLayouts.front().expression, kDtypes.front().name, {{"rank", 16}});
  return course;
}

bool Problem::is_square() const {
  return fixed_.size() == 1 && fixed_.contains("rank") &&
         expression_.text == kLayouts.front().expression;
}

bool Problem::has_guard() const {
  const auto unsuited = [](const auto& size) {
    return size.first == "rank" ? size.second > kThinSize
                                : !kGuarded.has(static_cast<int>(size.second));
  };
  return dtype_->type == Type::kF32 && expression_.text == kLayouts.front().expression &&
         !any_of(fixed_, unsuited);
}

bool Problem::has_guard(const std::optional<SizeRange>& tokens) const {
  return has_guard() && (!tokens || (kGuarded.has(tokens->min) && kGuarded.has(tokens->max)));
}

double Problem::elements(const Expression::Shape& shape, int size) const {
  double product = 1;
  for (const std::string& name : shape)
    product *= static_cast<double>(fixed_.contains(name) ? fixed_.at(name) : size);
  return product;
}

SizeRange Problem::range(double least, double greatest) const {
  const SizeRange range =
      is_square() ? SizeRange::of(least, greatest) : SizeRange::of_tokens(least, greatest);
  for (const Expression::Step& step : expression_.steps) {
    const double count = elements(step.shape, range.max);
    require(count <= kMaxElements,
            "a matrix of [{}] would have {:.0f} elements; the limit is {:.0f}",
            fmt::join(step.shape, ", "), count, kMaxElements);
  }
  return range;
}

double Problem::flops(int size) const {
  double most = 0;
  for (const Expression::Step& step : expression_.steps) {
    if (step.kind != Expression::Step::Kind::kProduct) continue;
    const std::string& summed = expression_.steps[step.operands.front()].shape.back();
    most = std::max(most, 2 * elements(step.shape, size) * elements({summed}, size));
  }
  return most;
}

std::string Problem::sizes_text(SizeRange range) const {
  const std::string span = fmt::format("{} to {}", range.min, range.max);
  if (is_course()) return "sizes " + span;
  std::string text(dtype_->name);
  for (const std::string& name : expression_.sizes())
    text += fmt::format(", {} {}", name,
                        fixed_.contains(name) ? std::to_string(fixed_.at(name)) : span);
  return text;
}

Program Problem::reference(Type precision, const std::optional<SizeRange>& tokens) const {
  std::map<std::string, Range> known;
  for (const auto& [name, size] : fixed_) known[name] = {size, size};
  if (tokens) known[std::string(Expression::kTokens)] = {tokens->min, tokens->max};
  Program program = reference_of(expression_, dtype_->type, precision, known);
  program.guardable = has_guard(tokens);
  return program;
}

}  // namespace lora::transforms
