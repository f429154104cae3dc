#include "evaluator/loaded_file.hpp"

#include <span>

#include <loaded_file_script.hpp>

#include "evaluator/compiler.hpp"

namespace lora::evaluator {

using namespace transforms;

LoadedFile::LoadedFile(const Command& python, std::string_view source, const Described& described,
                       fs::path log, Deadline deadline)
    : log_(std::move(log)), deadline_(std::move(deadline)) {
  const fs::path file = scratch_.path() / "optimized_lora.cu";
  const fs::path script = scratch_.path() / kEmbedded.front().name;
  write_atomically(file, source);
  write_atomically(script, kEmbedded.front().text);
  const fs::path package = scratch_.path() / "lora_mcts";
  fs::create_directory(package);
  for (const auto& [name, text] : std::span(kEmbedded).subspan(1))
    write_atomically(package / name, text);
  fs::remove(log_);

  Command command{"env", "TMPDIR=" + scratch_.path().string()};
  command.insert(command.end(), python.begin(), python.end());
  command.insert(command.end(), {script, file, scratch_.path(),
                                 described.problem->is_course() ? "module" : "operator",
                                 description_of(*described.problem, described.sizes)});
  process_.emplace(command, log_);
  receive();
}

LoadedFile::Trial LoadedFile::attempt(const std::vector<std::string>& operators,
                                      const Workload& workload, int size, int rounds) {
  process_->send({{"operators", operators},
                  {"tf32", workload.mode.precision == ir::Type::kTf32},
                  {"scaled", workload.scale != kUnitVariance},
                  {"size", size},
                  {"rounds", rounds}});
  const nlohmann::json reply = receive();
  return {reply.at("passed"), reply.at("milliseconds")};
}

nlohmann::json LoadedFile::receive() {
  if (std::optional<nlohmann::json> message = process_->receive(deadline_)) return *message;
  const std::string how = process_->finish(deadline_).value_or("ended early");
  refuse("PyTorch {}{}", how, deadline_.passed() ? "" : ": " + first_error(log_));
}

}  // namespace lora::evaluator
