#pragma once

#include <sys/types.h>

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "evaluator/deadline.hpp"
#include "evaluator/files.hpp"

namespace lora::evaluator {

using Command = std::vector<std::string>;

/// A child process that is spoken to in lines of JSON. It and all its children die with this
/// object.
class Process {
 public:
  /// No shell sees `command`. The child's standard error is appended to `log`.
  Process(const Command& command, const fs::path& log);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// A child that has ended shows at the next `receive`.
  void send(const nlohmann::json& message) const;

  /// Tells the child that nothing more will be sent.
  void end_input() const;

  /// The next object; a library's own printing is passed over. Empty if the child closes its output
  /// or the deadline passes.
  std::optional<nlohmann::json> receive(const Deadline& deadline);

  /// Waits for the child until the deadline, then kills it. Returns how it failed, if it did.
  std::optional<std::string> finish(const Deadline& deadline);

 private:
  std::optional<std::string> next_line(const Deadline& deadline);
  bool ends_by(const Deadline& deadline) const;
  int kill_and_reap();

  pid_t pid_ = 0;
  int channel_ = -1;
  bool closed_ = false;
  std::string received_;
};

}  // namespace lora::evaluator
