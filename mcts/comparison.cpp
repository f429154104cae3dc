#include "mcts/comparison.hpp"

#include "evaluator/parallel.hpp"
#include "evaluator/statistics.hpp"

namespace lora::mcts {

using namespace evaluator;

namespace {

std::vector<Tuning> grid_for(Method::Kind baseline) {
  using Sizes = std::vector<size_t>;
  const bool evolves = baseline == Method::Kind::kEvolution;
  std::vector<Tuning> grid;
  for (const bool by_priors : {true, false}) {
    if (baseline == Method::Kind::kRandom) {
      grid.push_back({by_priors});
      continue;
    }
    for (const size_t starts : {1, 4, 8, 16}) {
      for (const size_t width : evolves ? Sizes{1, 2, 4, 8} : Sizes{1, 2, 4}) {
        for (const size_t mutations : evolves ? Sizes{1, 2, 3} : Sizes{1})
          grid.push_back({by_priors, starts, width, mutations});
      }
    }
  }
  return grid;
}

}  // namespace

Comparison::Comparison(const Landscape& landscape, int seeds, int jobs)
    : landscape_(landscape),
      seeds_(seeds),
      jobs_(jobs),
      sketches_({*landscape.root().space().target, landscape.sizes()}) {
  for (const Walk& schedule : landscape.schedules()) {
    require(landscape.speedup(schedule).has_value(),
            "some schedules are not measured; `record` goes on with them");
    best_ = std::max(best_, *landscape.speedup(schedule));
  }
}

int Comparison::close_enough() const {
  const std::vector<Walk>& all = landscape_.schedules();
  return static_cast<int>(std::count_if(all.begin(), all.end(), [&](const Walk& each) {
    return landscape_.speedup(each) >= (1 - kCloseEnough) * best_;
  }));
}

int Comparison::search(const Contestant& contestant, uint64_t seed) {
  Method method = contestant.method;
  method.reward.compiled = landscape_.compiled_speedup();
  Front front(landscape_.root(), method, seed, sketches_);
  for (int index = 0; index < Front::kRehearsals; ++index) front.rehearse(landscape_.root(), index);
  for (int count = 1; count < kMaxMeasurements; ++count) {
    const std::optional<Walk> walk = front.propose();
    if (!walk) break;
    const double speedup = *landscape_.speedup(*walk);
    if (speedup >= (1 - kCloseEnough) * best_) return count;
    if (contestant.profiles && speedup > front.standing().best)
      front.heed(*walk, landscape_.profile(*walk));
    front.report(*walk, speedup);
  }
  return kMaxMeasurements;
}

std::vector<double> Comparison::measurements(const Contestant& contestant) {
  std::vector<double> counts(static_cast<size_t>(seeds_));
  for_each_in_parallel(counts.size(), jobs_,
                       [&](size_t seed) { counts[seed] = search(contestant, seed); });
  return counts;
}

Method Comparison::best_tuning(Method::Kind baseline) {
  Method best{baseline};
  double least = INFINITY;
  for (const Tuning& tuning : grid_for(baseline)) {
    const double found = median(measurements({{.kind = baseline, .tuning = tuning}}));
    if (found >= least) continue;
    least = found;
    best.tuning = tuning;
  }
  return best;
}

Correlations test_model(const std::vector<std::pair<Sketch, double>>& samples, size_t training) {
  constexpr int kSplits = 9;
  std::vector<const std::pair<Sketch, double>*> order;
  order.reserve(samples.size());
  for (const auto& sample : samples) order.push_back(&sample);
  std::vector<double> analytical;
  std::vector<double> learned;
  for (int split = 0; split < kSplits; ++split) {
    std::shuffle(order.begin(), order.end(), std::mt19937(split));
    LearnedModel model;
    std::vector<double> truths;
    std::vector<double> before;
    std::vector<double> after;
    for (size_t index = 0; index < order.size(); ++index) {
      const auto& [sketch, speedup] = *order[index];
      if (index >= training) {
        truths.push_back(speedup);
        before.push_back(sketch.predicted);
        after.push_back(model.speedup(sketch));
      } else if (sketch.predicted > 0) {
        model.learn(sketch, speedup, {});
      }
    }
    analytical.push_back(rank_correlation(truths, before));
    learned.push_back(rank_correlation(truths, after));
  }
  return {median(analytical), median(learned)};
}

}  // namespace lora::mcts
