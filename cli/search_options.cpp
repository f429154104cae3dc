#include "cli/search_options.hpp"

#include <random>

#include "cli/operator_options.hpp"
#include "cli/run_folder.hpp"
#include "evaluator/knowledge_base.hpp"

namespace lora::cli {

using namespace transforms;
namespace fs = evaluator::fs;

namespace {

/// More compilers than this outrun a GPU, and only cost memory.
constexpr int kUsefulJobs = 12;
constexpr int kMaxJobs = 256;

po::options_description goal_options() {
  po::options_description options("What to search for, and how");
  const auto text = [](const char* name) { return po::value<std::string>()->value_name(name); };
  // clang-format off
  options.add_options()
      ("target", text("ARCH"), "sm_80, sm_86, sm_89, sm_90 or sm_90a; by default the card's, or sm_86 with no GPU")
      ("workload", po::value<Words>()->value_name("NAME"), "search only for this one; may be repeated")
      ("inputs", text("DIR"), "tune for the tensors W.pt, X.pt, A.pt and B.pt there")
      ("no-library", "bar cuBLAS from the plans' main product")
      ("strategy", text("NAME"), "mcts, the default; or random, beam or evolution")
      ("reward", text("NAME"), "speedup, the default; or milestone or profile")
      ("seed", po::value<uint64_t>()->value_name("N"), "for the search's choices; by default random");
  // clang-format on
  options.add(operator_options());
  return options;
}

/// The words of the goal's options, among all that were given.
Words words_of_goal(const Words& words, const po::options_description& all) {
  const po::options_description goal = goal_options();
  const po::parsed_options parsed = po::command_line_parser(words).options(all).run();
  Words kept;
  for (const po::option& option : parsed.options) {
    if (goal.find_nothrow(option.string_key, false) == nullptr) continue;
    kept.push_back("--" + option.string_key);
    kept.insert(kept.end(), option.value.begin(), option.value.end());
  }
  return kept;
}

std::vector<Workload> workloads_named(const Words& names, std::vector<Workload> chosen) {
  std::vector<Workload> wanted;
  for (const std::string& name : names) wanted.push_back(workload_named(name, chosen));
  std::erase_if(chosen,
                [&](const Workload& each) { return !names.empty() && !contains(wanted, each); });
  return chosen;
}

const ir::Target& target_named(const std::string& name) {
  Words known;
  for (const ir::Target& target : ir::kTargets) known.emplace_back(target.name);
  return ir::kTargets.at(choice_of<size_t>("--target", name, known));
}

}  // namespace

Goal Goal::from(const Words& words) {
  const po::options_description options = goal_options();
  po::variables_map values;
  po::store(po::command_line_parser(words).options(options).run(), values);
  const auto has = [&](const char* option) { return values.count(option) > 0; };
  const auto text = [&](const char* option) { return values[option].as<std::string>(); };

  Goal goal;
  goal.words = words;
  if (has("target")) goal.target = &target_named(text("target"));
  const Described described = operator_from(values);
  goal.problem = described.problem;
  goal.sizes = described.sizes;
  goal.workloads = workloads_named(has("workload") ? values["workload"].as<Words>() : Words{},
                                   all_workloads(goal.problem, goal.sizes));
  require(!has("inputs") || goal.problem->is_course(), "--inputs is for the course's operator");
  require(!has("inputs") || !has("sizes"), "--inputs sets the size, so --sizes cannot");
  if (has("inputs")) goal.inputs = fs::absolute(text("inputs"));
  goal.library_main_product = !has("no-library");
  if (has("strategy"))
    goal.method.kind =
        choice_of<mcts::Method::Kind>("--strategy", text("strategy"), mcts::Method::kNames);
  if (has("reward"))
    goal.method.reward.kind =
        choice_of<mcts::Reward::Kind>("--reward", text("reward"), mcts::Reward::kNames);
  goal.seed = has("seed") ? values["seed"].as<uint64_t>() : std::random_device()();
  if (!has("seed")) goal.words.insert(goal.words.end(), {"--seed", std::to_string(goal.seed)});
  return goal;
}

std::optional<SearchOptions> SearchOptions::from(const Words& words) {
  SearchOptions chosen;
  std::string budget;
  std::string spent;
  std::string output;
  std::string summary;
  std::string model;
  std::string knowledge = evaluator::KnowledgeBase::usual_folder();
  bool no_knowledge = false;
  std::optional<int> jobs;
  std::optional<std::string> run_folder;
  const auto into = []<class T>(std::optional<T>& given) {
    return po::value<T>()->notifier([&](const T& value) { given = value; });
  };

  po::options_description options("Searches for the fastest plans, and writes them as one file");
  // clang-format off
  options.add_options()
      ("budget", po::value(&budget)->default_value("28m")->value_name("TIME"), "when to have ended")
      ("spent", po::value(&spent)->default_value("0s")->value_name("TIME"), "how much of the budget set-up has used")
      ("candidates", into(chosen.candidates)->value_name("N"), "end after this many measurements")
      ("out", po::value(&output)->default_value("optimized_lora.cu")->value_name("FILE"), "the file to write")
      ("summary", po::value(&summary)->value_name("FILE"), "also write a short account in Markdown")
      ("run-dir", into(run_folder)->value_name("DIR"), "for the trace, the report and logs; by default a new folder in runs/")
      ("resume", po::bool_switch(&chosen.resume), "go on with --run-dir, or with the last run in runs/")
      ("knowledge", po::value(&knowledge)->value_name("DIR"), "of earlier runs; by default ~/.local/share/lora-mcts/knowledge")
      ("no-knowledge", po::bool_switch(&no_knowledge), "start cold, and keep nothing")
      ("no-explain", po::bool_switch(&chosen.unexplained), "do not time and profile each step of the best plans")
      ("llm-model", po::value(&model)->value_name("NAME"), "take advice from this model at OPENAI_BASE_URL")
      ("jobs", into(jobs)->value_name("N"), "candidates to compile at once");
  // clang-format on
  options.add(goal_options()).add(chosen.tools.options());
  if (!parse(words, "search [options]", options)) return std::nullopt;

  chosen.goal_words = words_of_goal(words, options);
  chosen.goal = Goal::from(chosen.goal_words);
  chosen.jobs = jobs.value_or(std::clamp(
      spare_cores(), 1, kUsefulJobs * static_cast<int>(chosen.tools.launchers().size())));
  require(chosen.jobs >= 1 && chosen.jobs <= kMaxJobs, "--jobs is from 1 to {}, not {}", kMaxJobs,
          chosen.jobs);
  require(chosen.candidates.value_or(1) >= 1, "--candidates is at least 1");
  require(!output.empty() && run_folder != "", "--out and --run-dir must not be empty");
  require(!fs::is_directory(output), "--out names the folder {}, not a file", output);
  chosen.budget = parse_duration(budget);
  chosen.spent = parse_duration(spent);
  chosen.output = output;
  chosen.summary = summary;
  chosen.run_folder = run_folder      ? fs::path(*run_folder)
                      : chosen.resume ? RunFolder::last()
                                      : RunFolder::fresh();
  chosen.knowledge = no_knowledge ? "" : knowledge;
  if (!model.empty()) {
    const char* url = std::getenv("OPENAI_BASE_URL");
    chosen.adviser = {url != nullptr ? url : "https://api.openai.com/v1", api_key(), model};
  }
  return chosen;
}

}  // namespace lora::cli
