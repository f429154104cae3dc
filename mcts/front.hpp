#pragma once

#include "evaluator/history.hpp"
#include "mcts/baselines.hpp"
#include "mcts/guided_search.hpp"
#include "mcts/reward.hpp"

namespace lora::mcts {

/// How a space is searched.
struct Method {
  enum class Kind { kMcts, kRandom, kBeam, kEvolution };
  static constexpr std::array kNames{"mcts", "random", "beam", "evolution"};
  enum class Model { kNone, kAnalytical, kLearned };

  Kind kind = Kind::kMcts;
  Reward reward{};
  Model model = Model::kLearned;   ///< Of MCTS.
  std::optional<Tuning> tuning{};  ///< Of a baseline, if not the usual.

  bool is_guided() const { return kind == Kind::kMcts && model != Model::kNone; }
};

/// The search of one space by one strategy, which never has a schedule measured twice. Its methods
/// may be called from many threads at once.
class Front {
 public:
  /// Searches on the cost model that come first.
  static constexpr int kRehearsals = 42;

  struct Standing {
    transforms::Workload workload;
    int measured = 0;
    double best = 0;
    evaluator::Seconds choosing{};  ///< In the strategy, apart from its rehearsals.
  };

  struct Leader {
    Walk walk;
    double speedup;
    evaluator::Profile profile{};
  };

  Front(Walk root, const Method& method, uint64_t seed, Sketchbook& sketches);

  /// Searches `corner`, which is part of the space, on the analytical model. Separate rehearsals
  /// end in different places, and later ones combine the best parts of earlier ones.
  void rehearse(const Walk& corner, int index);

  /// Takes another run's figures as a prior, and opens with its best plans. `model` is of its card
  /// and its sizes. Returns whether it had any for this space.
  bool warm_up(const evaluator::History& earlier, const evaluator::CostModel& model,
               bool same_card);

  /// Empty if nothing new can be found.
  std::optional<Walk> propose();

  /// A `speedup` of zero is a rejection.
  void report(const Walk& walk, double speedup);

  void heed(const Walk& walk, const evaluator::Profile& profile);
  void suggest(const Walk& base, const std::vector<uint64_t>& keys, double favour);

  const Walk& root() const { return root_; }
  Standing standing() const;
  std::optional<Leader> leader() const;

 private:
  Outcome outcome_of(const Walk& walk, double speedup) const;

  Walk root_;
  Method method_;
  uint64_t seed_;
  Sketchbook& sketches_;
  mutable std::mutex mutex_;
  std::unique_ptr<Strategy> strategy_;
  GuidedSearch* guided_ = nullptr;  ///< The strategy, if it is of that kind.
  std::unordered_map<uint64_t, std::optional<Outcome>> proposed_;    ///< Empty while pending.
  std::unordered_map<uint64_t, evaluator::KernelProfile> profiles_;  ///< By the kernel's hash.
  std::optional<Leader> leader_;
  Standing standing_;
  uint32_t earlier_runs_ = 0;
};

}  // namespace lora::mcts
