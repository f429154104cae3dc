#include "evaluator/worker_client.hpp"

#include "evaluator/compiler.hpp"

namespace lora::evaluator {
namespace {

constexpr Seconds kStartLimit{180};
constexpr Seconds kExitLimit{2};

}  // namespace

WorkerClient::WorkerClient(Command command, fs::path log, const Deadline& deadline)
    : command_(std::move(command)), log_(std::move(log)) {
  try {
    card_ = start(deadline);
  } catch (const Rejection& failure) {
    refuse("{}: {}", failure.reason, first_error(log_));
  }
}

protocol::Card WorkerClient::start(const Deadline& deadline) {
  process_.emplace(command_, log_);
  return receive(deadline.within(kStartLimit));
}

nlohmann::json WorkerClient::receive(const Deadline& deadline) {
  if (std::optional<nlohmann::json> message = process_->receive(deadline)) return *message;
  const auto kind = deadline.passed() ? Rejection::Kind::kTimeout : Rejection::Kind::kCrash;
  const std::string how = process_->finish(deadline.within(kExitLimit)).value_or("exited");
  process_.reset();
  throw Rejection{kind, "the worker " + how};
}

protocol::Reply WorkerClient::ask(const protocol::Request& request, Seconds limit,
                                  const Deadline& deadline) {
  const auto turn = pause();
  if (deadline.passed()) throw Rejection{Rejection::Kind::kTimeout, "the time is up"};
  // A request to stop waits for the answer: a new worker would take longer to start.
  const Deadline firm{deadline.time};
  if (!process_) {
    const std::string name = start(firm).name;
    if (name != card_.name) {
      process_.reset();
      throw Rejection{Rejection::Kind::kCrash,
                      fmt::format("a new worker has the GPU '{}', not '{}'", name, card_.name)};
    }
  }
  process_->send(request);
  protocol::Reply reply = receive(firm.within(limit));
  if (!reply.error.empty()) {
    process_.reset();
    throw Rejection{Rejection::Kind::kCrash, reply.error};
  }
  if (!reply.fault.empty()) throw Rejection{Rejection::Kind::kWrong, reply.fault};
  return reply;
}

}  // namespace lora::evaluator
