#include "evaluator/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <thread>

#include "evaluator/protocol.hpp"
#include "ir/support.hpp"

namespace lora::evaluator {
namespace {

/// How soon a request to stop is noticed.
constexpr int kPollMilliseconds = 20;

constexpr Seconds kGrace{1};

}  // namespace

Process::Process(const Command& command, const fs::path& log) {
  // Unlike a pipe, a socket can be written to without the risk of SIGPIPE.
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    refuse("cannot start {}: {}", command.front(), std::strerror(errno));
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(),
                                   O_WRONLY | O_CREAT | O_APPEND, 0666);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  Command words = command;
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  const int error =
      posix_spawnp(&pid_, arguments.front(), &actions, &attributes, arguments.data(), environ);

  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) {
    close(ends[0]);
    refuse("cannot start {}: {}", command.front(), std::strerror(error));
  }
  channel_ = ends[0];
}

Process::~Process() {
  if (pid_ != 0) kill_and_reap();
  close(channel_);
}

void Process::send(const nlohmann::json& message) const {
  const std::string whole = protocol::line(message) + '\n';
  ::send(channel_, whole.data(), whole.size(), MSG_NOSIGNAL);
}

void Process::end_input() const { shutdown(channel_, SHUT_WR); }

std::optional<nlohmann::json> Process::receive(const Deadline& deadline) {
  while (const std::optional<std::string> line = next_line(deadline)) {
    nlohmann::json message = nlohmann::json::parse(*line, nullptr, false);
    if (message.is_object())
      return std::optional<nlohmann::json>(std::in_place, std::move(message));
  }
  return std::nullopt;
}

std::optional<std::string> Process::next_line(const Deadline& deadline) {
  while (received_.find('\n') == std::string::npos) {
    if (closed_ || deadline.passed()) return std::nullopt;
    pollfd readable{channel_, POLLIN, 0};
    if (poll(&readable, 1, kPollMilliseconds) <= 0) continue;
    std::array<char, 4096> chunk{};
    const ssize_t count = read(channel_, chunk.data(), chunk.size());
    closed_ = count <= 0;
    if (!closed_) received_.append(chunk.data(), static_cast<size_t>(count));
  }
  std::string line = received_.substr(0, received_.find('\n'));
  received_.erase(0, line.size() + 1);
  return line;
}

std::optional<std::string> Process::finish(const Deadline& deadline) {
  while (next_line(deadline)) {
  }
  const bool in_time = ends_by(deadline);
  const int status = kill_and_reap();
  if (!in_time) return "ran out of time";
  if (WIFSIGNALED(status))
    return fmt::format("was ended by the signal: {}", strsignal(WTERMSIG(status)));
  if (WEXITSTATUS(status) != 0) return fmt::format("exited with status {}", WEXITSTATUS(status));
  return std::nullopt;
}

bool Process::ends_by(const Deadline& deadline) const {
  // The child is left unreaped, so that its group's number cannot be reused before the kill.
  for (siginfo_t info{};; std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT);
    if (info.si_pid != 0 || deadline.passed()) return info.si_pid != 0;
  }
}

int Process::kill_and_reap() {
  // A launcher needs a moment to give its GPU back to the scheduler.
  kill(-pid_, SIGTERM);
  ends_by(Deadline::after(kGrace));
  kill(-pid_, SIGKILL);
  int status = 0;
  waitpid(std::exchange(pid_, 0), &status, 0);
  return status;
}

}  // namespace lora::evaluator
