#include "evaluator/worker_pool.hpp"

namespace lora::evaluator {

WorkerPool::WorkerPool(std::vector<Command> launchers, fs::path program, const fs::path& log,
                       const Deadline& deadline)
    : launchers_(std::move(launchers)), program_(std::move(program)) {
  for (Command command : launchers_) {
    command.push_back(program_);
    free_.push_back(&workers_.emplace_back(command, log, deadline));
    require(workers_.back().card().name == card().name,
            "worker {} has the GPU '{}', but the first has '{}'; times are compared only within "
            "one card",
            workers_.size(), workers_.back().card().name, card().name);
  }
}

protocol::Reply WorkerPool::ask(const protocol::Request& request, Seconds limit,
                                const Deadline& deadline) {
  const auto give_back = [this](WorkerClient* worker) {
    const std::lock_guard lock(mutex_);
    free_.push_back(worker);
    freed_.notify_one();
  };
  std::unique_lock lock(mutex_);
  freed_.wait(lock, [&] { return !free_.empty(); });
  const std::unique_ptr<WorkerClient, decltype(give_back)> worker(free_.front(), give_back);
  free_.pop_front();
  lock.unlock();
  return worker->ask(request, limit, deadline);
}

Command WorkerPool::beside_first(const Command& command) const {
  Command whole = launchers_.front();
  whole.insert(whole.end(), command.begin(), command.end());
  return whole;
}

}  // namespace lora::evaluator
