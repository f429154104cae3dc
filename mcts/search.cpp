#include "mcts/search.hpp"

#include <thread>

namespace lora::mcts {

using namespace evaluator;

namespace {

constexpr Seconds kTick{0.02};
/// A profile holds the GPU, so the next waits this many times as long as it took.
constexpr double kProfilerRest = 2;

/// From one kind of plan to a good one of another is too many steps for a climb, so each kind that
/// may win has a corner.
std::vector<Walk> corners_of(const Space& space) {
  const auto& [mode, scale, tokens, problem] = space.workload;
  const bool in_fp32 = mode == transforms::kModes.front() && problem->has_guard(tokens);
  Space floats = space;
  floats.integers = false;
  Space own = floats;
  own.library_main_product = false;
  Space bold = own;
  bold.integers = in_fp32 && scale.allows_rounding;
  bold.must_speculate = in_fp32 && !scale.allows_rounding;
  Space portable = floats;
  portable.producers = false;
  Space plain = portable;
  plain.library_order = false;
  portable.must_speculate = bold.must_speculate;
  return {Walk(own), Walk(portable), Walk(bold), Walk(own), Walk(plain), Walk(own), Walk(bold)};
}

}  // namespace

Search::Lane::Lane(const Subject& subject, const Settings& settings)
    : sketches({*settings.card, settings.sizes, subject.space.workload.problem}),
      front(Walk(subject.space), subject.method, settings.seed + settings.resumed.candidates.size(),
            sketches),
      corners(corners_of(subject.space)),
      share(subject.share) {}

Search::Search(Settings settings, Evaluator& evaluator, Ladder& ladder, const Deadline& deadline)
    : settings_(std::move(settings)),
      evaluator_(evaluator),
      ladder_(ladder),
      deadline_{deadline.time, stop_.get_token()},
      active_(settings_.jobs) {
  for (const Subject& subject : settings_.subjects) lanes_.emplace_back(subject, settings_);
  for (int job = 0; job < settings_.jobs; ++job) {
    spawn([this] {
      rehearse();
      work();
      --active_;
    });
  }
  spawn([this] { profile_leaders(); });
  if (settings_.adviser != nullptr) spawn([this] { consult_adviser(); });
}

void Search::spawn(std::function<void()> job) {
  threads_.push_back(std::async(std::launch::async, [this, job = std::move(job)] {
    try {
      job();
    } catch (...) {
      stop_.request_stop();
      throw;
    }
  }));
}

std::vector<Search::Standing> Search::standings() const {
  std::vector<Standing> all;
  for (const Lane& lane : lanes_) all.push_back(lane.front.standing());
  return all;
}

void Search::stop() {
  stop_.request_stop();
  for (std::future<void>& thread : std::exchange(threads_, {})) thread.get();
}

void Search::recall(Lane& lane) {
  int resumed = 0;
  for (const auto& [plan, result, seconds] : settings_.resumed.candidates) {
    if (plan.workload != lane.front.root().space().workload || deadline_.passed()) continue;
    ++resumed;
    if (const std::optional<Walk> walk = lane.front.root().following(plan)) {
      lane.front.report(*walk, result.speedup);
      ladder_.offer(plan, walk->program(), result.speedup);
    }
  }
  bool warm = resumed >= settings_.rehearsals;
  for (const History& earlier : settings_.knowledge) {
    if (deadline_.passed()) break;
    const History::Header& run = earlier.header;
    const bool same_card = run.card == settings_.resumed.header.card;
    // Another card, or another set of instructions, may have other kinds of plans at the top.
    const bool alike = same_card && run.problem == lane.front.root().space().workload.problem &&
                       run.target == lane.front.root().space().target;
    warm |= lane.front.warm_up(earlier,
                               {same_card ? *settings_.card : *run.target, run.sizes, run.problem},
                               same_card) &&
            alike;
  }
  const std::lock_guard lock(mutex_);
  lane.warm = warm;
  lane.started += resumed;
}

void Search::rehearse() {
  const size_t total = lanes_.size() * static_cast<size_t>(settings_.rehearsals);
  for (size_t index = rehearsed_++; index < total && !deadline_.passed(); index = rehearsed_++) {
    Lane& lane = lanes_[index % lanes_.size()];
    std::call_once(lane.recalled, [&] { recall(lane); });
    const size_t turn = index / lanes_.size();
    if (!lane.warm || turn < lane.corners.size())
      lane.front.rehearse(lane.corners[turn % lane.corners.size()], static_cast<int>(turn));
  }
  for (Lane& lane : lanes_) std::call_once(lane.recalled, [&] { recall(lane); });
}

void Search::work() {
  while (Lane* lane = pick_lane()) {
    const std::optional<Walk> walk = lane->front.propose();
    if (!walk) {
      const std::lock_guard lock(mutex_);
      lane->exhausted = true;
      continue;
    }
    const transforms::PlanTrace plan = walk->plan();
    const Measurement result = evaluator_.measure(plan, Checks::kAsShipped, deadline_);
    if (result.rejection && deadline_.passed()) return;
    ladder_.offer(plan, walk->program(), result.speedup);
    lane->front.report(*walk, result.speedup);
    if (settings_.adviser != nullptr) settings_.adviser->note(*walk, result);
  }
}

Search::Lane* Search::pick_lane() {
  const std::lock_guard lock(mutex_);
  Lane* neediest = nullptr;
  int started = 0;
  const auto served = [](const Lane& lane) { return lane.started / lane.share; };
  for (Lane& lane : lanes_) {
    started += lane.started;
    if (!lane.exhausted && (neediest == nullptr || served(lane) < served(*neediest)))
      neediest = &lane;
  }
  if (neediest == nullptr || started >= settings_.max_candidates || deadline_.passed())
    return nullptr;
  ++neediest->started;
  return neediest;
}

bool Search::wait(Seconds time) const {
  for (const Deadline end = Deadline::after(time); running() && !end.passed();)
    std::this_thread::sleep_for(kTick);
  return running();
}

void Search::profile_leaders() {
  std::vector<uint64_t> profiled(lanes_.size());
  for (size_t turn = 0; wait(kTick); turn = (turn + 1) % lanes_.size()) {
    const std::optional<Front::Leader> leader = lanes_[turn].front.leader();
    if (!leader || leader->speedup <= 1 ||
        std::exchange(profiled[turn], leader->walk.hash()) == leader->walk.hash())
      continue;
    const TimePoint start = Clock::now();
    for (const Profile& profile : evaluator_.profile({leader->walk.plan()}, deadline_))
      lanes_[turn].front.heed(leader->walk, profile);
    wait(kProfilerRest * (Clock::now() - start));
  }
}

void Search::consult_adviser() {
  std::optional<Seconds> pause = kTick;
  for (size_t turn = 0; pause && wait(std::max(*pause, kTick)); turn = (turn + 1) % lanes_.size())
    pause = settings_.adviser->advise(lanes_[turn].front, deadline_);
}

}  // namespace lora::mcts
