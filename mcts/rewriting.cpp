#include "mcts/rewriting.hpp"

#include <mutex>
#include <unordered_map>

#include "ir/dataflow.hpp"

namespace lora::mcts {

using namespace ir;

namespace {

struct Outcome {
  std::optional<Kernel> kernel;  ///< Empty for a refusal.
  uint64_t hash = 0;
};

/// Forgets the older half when it is full.
class Outcomes {
 public:
  std::shared_ptr<const Outcome> find(uint64_t key) {
    const std::lock_guard lock(mutex_);
    if (auto node = older_.extract(key)) newer_.insert(std::move(node));
    const auto found = newer_.find(key);
    return found != newer_.end() ? found->second : nullptr;
  }

  void add(uint64_t key, Outcome outcome) {
    constexpr size_t kHalf = 3000;
    Table forgotten;
    const std::lock_guard lock(mutex_);
    if (newer_.size() >= kHalf) forgotten = std::exchange(older_, std::exchange(newer_, {}));
    newer_.emplace(key, std::make_shared<Outcome>(std::move(outcome)));
  }

 private:
  using Table = std::unordered_map<uint64_t, std::shared_ptr<const Outcome>>;
  std::mutex mutex_;
  Table newer_, older_;
};

std::shared_ptr<const Hashed> apply(const Hashed& before, const transforms::Action& action,
                                    const Target& target) {
  try {
    Program next = action.apply(before.program, target);
    Fingerprint print(next, before.program, &before.fingerprint);
    return std::make_shared<Hashed>(Hashed{std::move(next), std::move(print)});
  } catch (const Refusal&) {
    return nullptr;
  }
}

}  // namespace

std::shared_ptr<const Hashed> rewrite(const Hashed& before, const transforms::Action& action,
                                      const Target& target) {
  static Outcomes outcomes;
  const Op& op = before.program.op(action.op());
  if (action.transformation->parameters.front() != "kernel") return apply(before, action, target);
  const size_t index = position(before.program, op);
  const Fingerprint& print = before.fingerprint;
  const uint64_t place = stable_hash(target.name, mix(print.declarations, print.ops[index]));
  const uint64_t key =
      action.hash(stable_hash(action.transformation->name, place), action.arguments.size());

  if (const std::shared_ptr<const Outcome> known = outcomes.find(key)) {
    if (!known->kernel) return nullptr;
    auto after = std::make_shared<Hashed>(before);
    after->program.ops[index].node = *known->kernel;
    after->fingerprint.replace(after->program, index, known->hash);
    return after;
  }
  std::shared_ptr<const Hashed> after = apply(before, action, target);
  if (after == nullptr) {
    outcomes.add(key, {});
  } else if (after->fingerprint.declarations == print.declarations &&
             after->program.ops.size() == print.ops.size()) {
    outcomes.add(key,
                 {std::get<Kernel>(after->program.ops[index].node), after->fingerprint.ops[index]});
  }
  return after;
}

}  // namespace lora::mcts
