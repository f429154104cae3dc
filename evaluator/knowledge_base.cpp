#include "evaluator/knowledge_base.hpp"

#include <fmt/chrono.h>

#include <random>

namespace lora::evaluator {
namespace {

constexpr size_t kLogsRead = 24;
constexpr int kCandidatesForEachWorkload = 400;

/// The newest first. Their names begin with the time.
std::vector<fs::path> logs_in(const fs::path& folder) {
  std::vector<fs::path> logs;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
    if (entry.path().extension() == ".jsonl" && entry.is_regular_file(absent))
      logs.push_back(entry.path());
  }
  std::sort(logs.rbegin(), logs.rend());

  return logs;
}

}  // namespace

fs::path KnowledgeBase::usual_folder() {
  for (const auto& [variable, below] :
       {std::pair{"XDG_DATA_HOME", "."}, {"HOME", ".local/share"}}) {
    const char* base = std::getenv(variable);
    if (base != nullptr && *base == '/')
      return (fs::path(base) / below / "lora-mcts/knowledge").lexically_normal();
  }
  return {};
}

bool KnowledgeBase::is_akin(const History::Header& other) const {
  return !other.predicted && other.target != nullptr &&
         &other.problem->dtype() == &header_.problem->dtype() &&
         other.problem->is_square() == header_.problem->is_square() &&
         other.problem->expression().text == header_.problem->expression().text;
}

std::vector<History> KnowledgeBase::recall() const {
  std::vector<History> logs;
  for (const fs::path& file : logs_in(folder_)) {
    if (logs.size() == kLogsRead) break;
    try {
      if (!is_akin(History::read_header(file))) continue;
      logs.push_back(History::read(file));
    } catch (const Refusal& refusal) {
      say_(fmt::format("Passing over {}", refusal.what()));
    }
  }
  std::stable_partition(logs.begin(), logs.end(),
                        [&](const History& each) { return each.header.card == header_.card; });
  std::map<std::string, int> taken;
  for (History& log : logs) {
    std::stable_sort(
        log.candidates.begin(), log.candidates.end(),
        [](const auto& a, const auto& b) { return a.result.speedup > b.result.speedup; });
    std::erase_if(log.candidates, [&](const History::Candidate& each) {
      return ++taken[each.plan.workload.name()] > kCandidatesForEachWorkload;
    });
  }
  std::erase_if(logs, [](const History& each) { return each.candidates.empty(); });
  return logs;
}

void KnowledgeBase::append(const std::string& record) {
  if (header_.predicted || failed_) return;
  try {
    if (!own_) {
      fs::create_directories(folder_);
      own_.emplace(folder_ / fmt::format("{:%Y-%m-%d_%H-%M-%S}_{:08x}.jsonl",
                                         fmt::gmtime(std::time(nullptr)), std::random_device()()),
                   0);
      own_->append(header_.line());
    }
    own_->append(record);
  } catch (const std::runtime_error& failure) {
    failed_ = true;
    say_(fmt::format("This run is not added to the knowledge base: {}", failure.what()));
  }
}

}  // namespace lora::evaluator
