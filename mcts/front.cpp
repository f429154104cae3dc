#include "mcts/front.hpp"

#include "ir/dataflow.hpp"

namespace lora::mcts {

using namespace evaluator;

namespace {

constexpr int kRehearsalLength = 6;
constexpr int kIndependentRehearsals = Front::kRehearsals / 2;
constexpr int kMaxTries = 400;
/// How far another run's figures are from this one's, as logarithms.
constexpr double kOtherSizes = 0.015;
constexpr double kOtherCard = 0.08;

/// In the open space a schedule that ignores the priors is almost never good, so there are more
/// starts than a landscape needs, and they follow the priors.
constexpr Tuning kBeam{.starts = 16, .width = 1};
constexpr Tuning kEvolution{.starts = 16, .width = 2, .mutations = 1};

std::unique_ptr<Strategy> strategy_for(const Method& method, const Walk& root, uint64_t seed,
                                       Sketchbook& sketches) {
  if (method.is_guided())
    return std::make_unique<GuidedSearch>(root, seed, sketches,
                                          method.model == Method::Model::kLearned);
  switch (method.kind) {
    case Method::Kind::kMcts: return std::make_unique<Tree>(root, seed);
    case Method::Kind::kBeam:
      return std::make_unique<BeamSearch>(root, seed, method.tuning.value_or(kBeam));
    case Method::Kind::kEvolution:
      return std::make_unique<Evolution>(root, seed, method.tuning.value_or(kEvolution));
    default: return std::make_unique<RandomSearch>(root, seed, method.tuning.value_or(Tuning{}));
  }
}

}  // namespace

Front::Front(Walk root, const Method& method, uint64_t seed, Sketchbook& sketches)
    : root_(std::move(root)),
      method_(method),
      seed_(seed),
      sketches_(sketches),
      strategy_(strategy_for(method, root_, seed, sketches)),
      guided_(dynamic_cast<GuidedSearch*>(strategy_.get())),
      standing_{root_.space().workload} {}

void Front::rehearse(const Walk& corner, int index) {
  if (guided_ == nullptr) return;
  Tree rehearsal(corner, ir::mix(seed_, static_cast<uint64_t>(index)),
                 [&](const Walk& walk) { return sketches_.of(walk).predicted; });
  if (index >= kIndependentRehearsals) {
    const std::lock_guard lock(mutex_);
    rehearsal.take_hints(guided_->tree());
  }
  std::optional<Walk> best = rehearsal.rehearse(kRehearsalLength);
  // A corner numbers the options in its own way.
  if (best) best = root_.following(best->plan());
  const std::lock_guard lock(mutex_);
  if (best) guided_->adopt(rehearsal, *best);
}

bool Front::warm_up(const History& earlier, const CostModel& model, bool same_card) {
  if (guided_ == nullptr) return false;
  const std::lock_guard lock(mutex_);
  const LearnedModel::Source source{static_cast<uint32_t>(ir::mix(~0ULL, ++earlier_runs_)),
                                    same_card ? kOtherSizes : kOtherCard};
  std::set<Rung> opened;
  for (const auto& [plan, result, seconds] : earlier.candidates) {
    if (plan.workload.name() != standing_.workload.name()) continue;
    transforms::PlanTrace ours = plan;
    ours.workload = standing_.workload;
    const std::optional<Walk> walk = root_.following(ours);
    if (!walk) continue;
    try {
      // At other fixed sizes the same steps give another program.
      const ir::Program theirs =
          plan.workload == ours.workload ? walk->program() : plan.program(*earlier.header.target);
      guided_->remember(sketch_of(model, plan, theirs,
                                  ir::Fingerprint(theirs, walk->program(), &walk->fingerprint())),
                        result.speedup, source);
    } catch (const Refusal&) {
      continue;
    }
    // They come best first.
    if (result.speedup > 1 && opened.insert(Rung::of(walk->program())).second)
      guided_->open_with(*walk);
  }
  return !opened.empty();
}

std::optional<Walk> Front::propose() {
  const std::lock_guard lock(mutex_);
  const TimePoint start = Clock::now();
  std::optional<Walk> walk;
  for (int tries = 0; tries < kMaxTries && !walk; ++tries) {
    walk = strategy_->propose();
    if (!walk) continue;
    const auto [known, is_new] = proposed_.try_emplace(walk->hash());
    if (is_new) break;
    if (known->second && guided_ == nullptr) strategy_->report(*walk, *known->second);
    walk.reset();
  }
  standing_.choosing += Clock::now() - start;
  return walk;
}

Outcome Front::outcome_of(const Walk& walk, double speedup) const {
  // Kernels that have not been profiled are taken to be like those that have.
  double time = 1e-9;
  double used = 0.75 * time;
  for (const uint64_t kernel : walk.fingerprint().ops) {
    const auto found = profiles_.find(kernel);
    if (found == profiles_.end()) continue;
    time += found->second.microseconds;
    used += found->second.microseconds * found->second.busiest();
  }
  return {speedup, method_.reward.of(speedup, used / time) - method_.reward.worst()};
}

void Front::report(const Walk& walk, double speedup) {
  const std::lock_guard lock(mutex_);
  const TimePoint start = Clock::now();
  strategy_->report(walk, proposed_[walk.hash()].emplace(outcome_of(walk, speedup)));
  ++standing_.measured;
  if (speedup > standing_.best) {
    standing_.best = speedup;
    leader_ = {walk, speedup};
  }
  standing_.choosing += Clock::now() - start;
}

void Front::heed(const Walk& walk, const Profile& profile) {
  const std::lock_guard lock(mutex_);
  for (const KernelProfile& kernel : profile)
    profiles_[walk.fingerprint().ops[position(walk.program(), walk.program().op(kernel.op))]] =
        kernel;
  if (leader_ && leader_->walk.hash() == walk.hash()) leader_->profile = profile;
  if (guided_ != nullptr) guided_->heed(walk, profile);
}

void Front::suggest(const Walk& base, const std::vector<uint64_t>& keys, double favour) {
  const std::lock_guard lock(mutex_);
  if (guided_ != nullptr) guided_->suggest(base, keys, favour);
}

Front::Standing Front::standing() const {
  const std::lock_guard lock(mutex_);
  return standing_;
}

std::optional<Front::Leader> Front::leader() const {
  const std::lock_guard lock(mutex_);
  return leader_;
}

}  // namespace lora::mcts
