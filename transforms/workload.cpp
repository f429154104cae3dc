#include "transforms/workload.hpp"

#include <fmt/ranges.h>

#include <bit>

namespace lora::transforms {
namespace {

/// Between two edges the best tiles change little. Past the last, any layer fills the card.
constexpr std::array kTokenEdges{16, 64, 256, 1024, 4096};

std::vector<std::optional<SizeRange>> bands_of(const Problem& problem, SizeRange sizes) {
  if (problem.is_square()) return {std::nullopt};
  std::vector<std::optional<SizeRange>> bands;
  for (const int edge : kTokenEdges) {
    if (edge < sizes.min || edge >= sizes.max) continue;
    bands.emplace_back(SizeRange{std::exchange(sizes.min, edge + 1), edge});
  }
  bands.emplace_back(sizes);
  return bands;
}

}  // namespace

std::string Workload::name() const {
  std::string text(mode.name);
  if (scale != kAnyScale) text += fmt::format("_{}", scale.name);
  return tokens ? fmt::format("{}_{}_{}", text, tokens->min, tokens->max) : text;
}

std::vector<int> Workload::typical_tokens() const {
  // More would take longer to time, and teach nothing new.
  constexpr int kMost = 16384;
  const int least = tokens.value().min;
  const int greatest = std::clamp(kMost, least, tokens.value().max);
  std::vector<int> counts{greatest};
  const auto round = static_cast<int>(std::bit_floor(static_cast<unsigned>(greatest - 1)));
  for (const int count : {round, (least + (greatest - least) / 8) | 1}) {
    if (count >= least && count < greatest && !contains(counts, count)) counts.push_back(count);
  }
  return counts;
}

std::vector<Workload> all_workloads(const Problem* problem, SizeRange sizes) {
  std::vector<Workload> all;
  for (const Mode& mode : kModes) {
    if (mode.tensors != problem->dtype().type) continue;
    for (const std::optional<SizeRange>& tokens : bands_of(*problem, sizes)) {
      if (problem->has_guard(tokens)) all.push_back({mode, kFanInScaled, tokens, problem});
      all.push_back(
          {mode, mode.tensors == ir::Type::kF32 ? kUnitVariance : kAnyScale, tokens, problem});
    }
  }
  return all;
}

Workload workload_named(std::string_view name, const std::vector<Workload>& known) {
  std::vector<std::string> names;
  for (const Workload& workload : known) {
    if (workload.name() == name) return workload;
    names.push_back(workload.name());
  }
  refuse("a workload is one of {}; not '{}'", fmt::join(names, ", "), name);
}

ir::Program reference_program(const Mode& mode) { return Workload{mode, kFanInScaled}.reference(); }

}  // namespace lora::transforms
