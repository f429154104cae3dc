#include "mcts/landscape.hpp"

namespace lora::mcts {

using namespace evaluator;
using namespace transforms;

namespace {

constexpr int kVersion = 1;
constexpr size_t kMaxItems = 10;

Menu::Row parse_row(const Json& json) {
  require(json.is_array() && json.size() <= kMaxItems, "a choice is a list of at most {} actions",
          kMaxItems);
  Menu::Row row;
  for (const Json& item : json)
    row.push_back(item.is_null() ? std::nullopt
                                 : std::optional(Action::parse(item.get<std::string>())));
  require(!row.empty() && row.front(), "a choice begins with an action");
  return row;
}

Space space_of(const Json& header) {
  Menu menu;
  for (const Json& row : list(header, "choices", PlanTrace::kMaxSteps))
    menu.rows.push_back(
        at_place(fmt::format("choice {}", menu.rows.size() + 1), [&] { return parse_row(row); }));
  return {.target = &named(ir::kTargets, field<std::string>(header, "target"), "target"),
          .workload = workload_named(field<std::string>(header, "workload")),
          .menu = std::make_shared<Menu>(std::move(menu))};
}

}  // namespace

Landscape::Landscape(Json header)
    : header_(std::move(header)), sizes_(sizes_field(header_)), root_(space_of(header_)) {
  enumerate(root_);
  require(!schedules_.empty(), "the space has no schedule");
}

Landscape Landscape::of_space(std::string_view space) {
  return Landscape(parse_header(space, "space", kVersion));
}

Landscape Landscape::parse(std::string_view text) {
  std::optional<Landscape> landscape;
  const size_t whole = for_each_line(text, [&](std::string_view line) {
    if (landscape) return landscape->read(parse_json(line));
    landscape = of_space(line);
  });
  require(landscape.has_value(), "it is empty");
  landscape->whole_bytes_ = whole;
  return std::move(*landscape);
}

void Landscape::enumerate(const Walk& walk) {
  if (const Decision* decision = walk.decision()) {
    for (const size_t option : decision->all_options()) {
      if (Walk next = walk; next.take(option)) enumerate(next);
    }
    return;
  }
  require(schedules_.size() + others_.size() < kMaxSchedules,
          "the space has more than {} schedules", kMaxSchedules);
  if (!walk.space().wants(walk.program()) || !speedups_.try_emplace(walk.hash()).second)
    return others_.push_back(walk);
  by_picks_[picks_of(walk)] = schedules_.size();
  schedules_.push_back(walk);
}

std::string Landscape::picks_of(const Walk& schedule) const {
  const Actions actions = schedule.plan().actions();
  std::string picks;
  for (const Menu::Row& row : root_.space().menu->rows) {
    const auto pick = std::find_first_of(row.begin(), row.end(), actions.begin(), actions.end());
    if (row.size() > 1)
      picks += pick == row.end() ? '.' : static_cast<char>('0' + (pick - row.begin()));
  }
  return picks;
}

void Landscape::read(const Json& record) {
  if (record.contains("card")) {
    card_ = field<std::string>(record, "card");
    compiled_ = field<double>(record, "torch_compile");
    return;
  }
  const auto picks = field<std::string>(record, "picks");
  require(by_picks_.contains(picks), "the space has no schedule with the picks {}", picks);
  const Walk& schedule = schedules_[by_picks_.at(picks)];
  if (!record.contains("kernels")) {
    speedups_[schedule.hash()] = parse_measurement(record).speedup;
    return;
  }
  const Profile launched = parse_profile(record);
  for (size_t index = 0; index < schedule.program().ops.size(); ++index) {
    std::optional<KernelProfile>& known = kernels_[schedule.fingerprint().ops[index]];
    for (const KernelProfile& kernel : launched) {
      if (kernel.op == schedule.program().ops[index].name) known = kernel;
    }
  }
}

std::string Landscape::header_line() const { return json_line(header_); }

std::string Landscape::card_line(const std::string& name, double compiled_speedup) {
  return add({{"card", name}, {"torch_compile", compiled_speedup}});
}

std::string Landscape::measurement_line(const Walk& schedule, const Measurement& result) {
  Json record{{"picks", picks_of(schedule)}};
  record.update(to_json(result));
  return add(record);
}

std::string Landscape::profile_line(const Walk& schedule, const Profile& profile) {
  Json record{{"picks", picks_of(schedule)}};
  record.update(to_json(profile));
  return add(record);
}

std::string Landscape::add(const Json& record) {
  read(record);
  return json_line(record);
}

std::optional<double> Landscape::speedup(const Walk& schedule) const {
  return speedups_.at(schedule.hash());
}

Profile Landscape::profile(const Walk& schedule) const {
  Profile known;
  for (const uint64_t op : schedule.fingerprint().ops) {
    if (const auto found = kernels_.find(op); found != kernels_.end() && found->second)
      known.push_back(*found->second);
  }
  return known;
}

std::vector<Walk> Landscape::unprofiled() const {
  std::set<uint64_t> covered;
  const auto is_new = [&](uint64_t op) { return !kernels_.contains(op) && !covered.contains(op); };
  std::vector<Walk> wanted;
  // Those that cover most come first.
  for (const ptrdiff_t least : {3, 2, 1}) {
    for (const Walk& schedule : schedules_) {
      const std::vector<uint64_t>& ops = schedule.fingerprint().ops;
      if (speedup(schedule).value_or(0) == 0 ||
          std::count_if(ops.begin(), ops.end(), is_new) < least)
        continue;
      covered.insert(ops.begin(), ops.end());
      wanted.push_back(schedule);
    }
  }
  return wanted;
}

}  // namespace lora::mcts
