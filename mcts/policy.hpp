#pragma once

#include <unordered_map>

#include "mcts/walk.hpp"

namespace lora::mcts {

/// What each option has led to, wherever in the tree it was taken. Rollouts follow it, so that a
/// change to one part of a schedule keeps what was learned about the others.
class Policy {
 public:
  void count(const Walk& walk);
  void learn(const Walk& walk, double reward);

  /// Takes over the rewards that `other` has learned.
  void merge(const Policy& other);

  int tries(const Decision& decision, size_t option) const;

  /// The best reward that the option has had a part in. Zero if none.
  double best(const Decision& decision, size_t option) const;

 private:
  struct Record {
    int tries = 0;
    double best = 0;
  };

  Record record(const Decision& decision, size_t option) const;

  std::unordered_map<uint64_t, Record> records_;  ///< By the option's key.
};

}  // namespace lora::mcts
