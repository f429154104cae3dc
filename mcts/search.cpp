#include "mcts/search.hpp"

namespace lora::mcts {

using namespace evaluator;

namespace {

constexpr int kRehearsalLength = 6;
/// Later ones start from what these have learned, and so combine their best parts.
constexpr size_t kIndependentRehearsals = 15;

/// With the library's bits in TF32 there is least to choose from.
double share_of(const Space& space) {
  return space.workload.scale.allows_rounding || space.workload.mode.precision == ir::Type::kF32
             ? 2
             : 1;
}

}  // namespace

Search::Front::Front(const Space& searched, const Settings& settings)
    : space(searched),
      estimate(
          [model = CostModel(*settings.card, settings.sizes), this](const ir::Program& program) {
            return model.predict(program, space.workload).speedup;
          }),
      tree(space, settings.seed, estimate),
      standing{space.workload} {
  corners.fill(space);
  // From the library to a good kernel is too many steps for a climb.
  for (const size_t index : {0, 2, 3, 5}) corners.at(index).library_main_product = false;
  corners[1].producers = false;
  corners[4].producers = corners[4].library_order = false;
}

Search::Search(Settings settings, Evaluator& evaluator, Ladder& ladder, const Deadline& deadline)
    : settings_(std::move(settings)),
      evaluator_(evaluator),
      ladder_(ladder),
      deadline_{deadline.time, stop_.get_token()},

      active_(settings_.jobs) {
  for (const Space& space : settings_.spaces) fronts_.emplace_back(space, settings_);
  for (int job = 0; job < settings_.jobs; ++job) {
    threads_.push_back(std::async(std::launch::async, [this] {
      try {
        rehearse();
        work();
        --active_;
      } catch (...) {
        stop_.request_stop();
        --active_;
        throw;
      }
    }));
  }
}

std::vector<Search::Standing> Search::standings() const {
  const std::lock_guard lock(mutex_);
  std::vector<Standing> all;
  for (const Front& front : fronts_) all.push_back(front.standing);
  return all;
}

void Search::stop() {
  stop_.request_stop();
  for (std::future<void>& thread : std::exchange(threads_, {})) thread.get();
}

void Search::rehearse() {
  const size_t total = fronts_.size() * static_cast<size_t>(settings_.rehearsals);
  for (size_t index = rehearsed_++; index < total && !deadline_.passed(); index = rehearsed_++) {
    Front& front = fronts_[index % fronts_.size()];
    Tree rehearsal(front.corners.at(index / fronts_.size() % front.corners.size()),
                   settings_.seed * total + index, front.estimate);
    if (index / fronts_.size() >= kIndependentRehearsals) {
      const std::lock_guard lock(front.mutex);
      rehearsal.take_hints(front.tree);
    }
    rehearsal.rehearse(kRehearsalLength);
    const std::lock_guard lock(front.mutex);
    front.tree.adopt(rehearsal);
  }
}

void Search::work() {
  while (Front* front = pick_front()) {
    std::unique_lock proposing(front->mutex);
    const std::optional<Walk> walk = front->tree.propose();
    proposing.unlock();
    if (!walk) {
      const std::lock_guard lock(mutex_);
      front->exhausted = true;
      continue;
    }
    const Measurement result = evaluator_.measure(walk->plan(), Checks::kAsShipped, deadline_);
    if (result.rejection && deadline_.passed()) return;
    ladder_.offer(walk->plan(), walk->program(), result.speedup);
    const std::scoped_lock lock(front->mutex, mutex_);
    front->tree.report(*walk, result.speedup);
    ++front->standing.measured;
    front->standing.best = std::max(front->standing.best, result.speedup);
  }
}

Search::Front* Search::pick_front() {
  const std::lock_guard lock(mutex_);
  Front* neediest = nullptr;
  int started = 0;
  const auto served = [](const Front& front) { return front.started / share_of(front.space); };
  for (Front& front : fronts_) {
    started += front.started;
    if (!front.exhausted && (neediest == nullptr || served(front) < served(*neediest)))
      neediest = &front;
  }
  if (neediest == nullptr || started >= settings_.max_candidates || deadline_.passed())
    return nullptr;
  ++neediest->started;
  return neediest;
}

}  // namespace lora::mcts
