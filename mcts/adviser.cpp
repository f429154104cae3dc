#include "mcts/adviser.hpp"

#include "ir/printer.hpp"
#include "ir/text_writer.hpp"

namespace lora::mcts {

using namespace evaluator;
using namespace transforms;

namespace {

// These keep a prompt within the context of a small local model.
constexpr size_t kChanges = 40;
constexpr size_t kHistory = 6;
constexpr size_t kDifferences = 6;
constexpr size_t kProgramBytes = 5000;

constexpr size_t kRanked = 5;
constexpr size_t kSequences = 3;
constexpr size_t kSequenceLength = 4;
/// The first suggestion counts as this many times as promising as the cost model finds it.
constexpr double kFavour = 8;
constexpr Seconds kPause{5};

Json reply_schema(size_t changes) {
  const auto array_of = [](const Json& item, size_t most) {
    return Json{{"type", "array"}, {"items", item}, {"maxItems", most}};
  };
  const Json number{{"type", "integer"}, {"minimum", 1}, {"maximum", changes}};
  return {{"type", "object"},
          {"properties",
           {{"ranking", array_of(number, kRanked)},
            {"sequences", array_of(array_of(number, kSequenceLength), kSequences)}}},
          {"required", {"ranking", "sequences"}},
          {"additionalProperties", false}};
}

/// Models often wrap their JSON in prose or a fence.
Json object_in(const std::string& reply) {
  const size_t first = reply.find('{');
  try {
    return parse_json(reply.substr(first, reply.rfind('}') + 1 - first));
  } catch (const std::exception&) {
    throw Chat::Failure{"its reply has no JSON object"};
  }
}

Json first_items(const Json& list, size_t most) {
  Json items = Json::array();
  for (size_t index = 0; list.is_array() && index < std::min(most, list.size()); ++index)
    items.push_back(list[index]);
  return items;
}

}  // namespace

void Adviser::note(const Walk& walk, const Measurement& result) {
  const std::lock_guard lock(mutex_);
  auto& recent = history_[walk.space().workload.name()];
  recent.push_back({walk.plan(), result});
  if (recent.size() > kHistory) recent.pop_front();
}

std::vector<Adviser::Change> Adviser::changes_to(const Walk& leader) {
  std::vector<Change> changes;
  for (size_t tries = 0; tries < 20 * kChanges && changes.size() < kChanges; ++tries) {
    const Walk::Choice& choice = dice_.pick(
        leader.choices(), [](const Walk::Choice& each) { return each.decision().major ? 3 : 1; });
    const size_t option = dice_.below(choice.decision().options.size());
    const auto& [action, key, kin, prior, appeal] = choice.decision().options[option];
    const auto is_it = [key = key](const Change& each) { return each.key == key; };
    if (option == choice.option || any_of(changes, is_it) || choice.at->after(option) == nullptr)
      continue;
    changes.push_back(
        {action ? action->text() : "do without " + choice.taken().action->text(), key});
  }
  return changes;
}

std::string Adviser::history_of(const Walk& leader) {
  const std::vector<std::string> best = leader.plan().texts();
  TextWriter out;
  const std::lock_guard lock(mutex_);
  for (const auto& [plan, result, seconds] : history_[leader.space().workload.name()]) {
    out.line("{}: {}",
             result.rejection ? std::string(result.rejection->kind_name())
                              : fmt::format("{:.2f}x", result.speedup),
             differences(plan.texts(), best, kDifferences));
  }
  return out.text();
}

std::string Adviser::prompt_for(const Front::Leader& leader, const std::vector<Change>& changes) {
  TextWriter out;
  out.line(
      "You are tuning CUDA kernels for {}. The best program so far is {:.2f} times as fast as "
      "PyTorch:",
      leader.walk.space().target->name, leader.speedup);
  // The main product comes last, and matters most.
  const std::string program = ir::to_text(leader.walk.program());
  out.line("\n{}", program.substr(program.size() - std::min(program.size(), kProgramBytes)));
  if (!leader.profile.empty()) out.line("Its profile:");
  for (const KernelProfile& kernel : leader.profile) out.line("{}", kernel.text());
  out.line("\nRecent trials, as differences from it:\n{}\nThe legal changes:",
           history_of(leader.walk));
  for (size_t index = 0; index < changes.size(); ++index)
    out.line("{}. {}", index + 1, changes[index].text);
  out.line(
      R"(Reply with JSON alone. "ranking" lists the numbers of the {} most promising changes, best first. )"
      R"("sequences" lists up to {} lists of numbers of changes that should be made together.)",
      kRanked, kSequences);
  return out.text();
}

void Adviser::follow(const std::string& reply, const std::vector<Change>& changes,
                     const Walk& leader, Front& front) {
  Json advice = object_in(reply);
  Json sequences = first_items(advice["sequences"], kSequences);
  for (const Json& number : first_items(advice["ranking"], kRanked))
    sequences.push_back(Json::array({number}));
  int rank = 0;
  for (const Json& sequence : sequences) {
    std::vector<uint64_t> keys;
    for (const Json& number : first_items(sequence, kSequenceLength)) {
      if (number.is_number_unsigned() && number >= 1 && number <= changes.size())
        keys.push_back(changes[number.get<size_t>() - 1].key);
    }
    if (!keys.empty()) front.suggest(leader, keys, 1 + (kFavour - 1) / ++rank);
  }
  if (rank == 0) throw Chat::Failure{"its reply names no legal change"};
  ++totals_.answered;
  totals_.suggestions += rank;
}

std::optional<Seconds> Adviser::advise(Front& front, const Deadline& deadline) {
  const std::optional<Front::Leader> leader = front.leader();
  if (!leader || leader->walk.choices().empty()) return Seconds(0);
  const std::vector<Change> changes = changes_to(leader->walk);
  try {
    ++totals_.asked;
    follow(chat_.ask(prompt_for(*leader, changes), reply_schema(changes.size()), deadline), changes,
           leader->walk, front);
    failures_in_a_row_ = 0;
    return kPause;
  } catch (const Chat::Failure& failure) {
    if (!deadline.passed() && said_.insert(failure.cause).second)
      say_(fmt::format("The adviser {}: {}.",
                       failure.lasting ? "will not be asked again" : "gave no advice",
                       failure.cause));
    if (failure.lasting) return std::nullopt;
    return std::max(failure.retry_after, Seconds(1 << std::min(failures_in_a_row_++, 6)));
  }
}

}  // namespace lora::mcts
