// What a search prints.
#pragma once

#include "evaluator/measurement_log.hpp"
#include "mcts/search.hpp"

namespace lora::cli {

class Progress {
 public:
  explicit Progress(evaluator::Seconds spent) : start_(evaluator::Clock::now() - spent) {}

  /// One line, after the time since the budget began.
  void say(const std::string& text) const;
  evaluator::Say sayer() const {
    return [this](const std::string& text) { say(text); };
  }
  void opening(const transforms::Trace& empty, const mcts::Search::Settings& settings,
               bool tf32_first) const;
  void standings(const std::vector<mcts::Search::Standing>& standings, bool predicted) const;

 private:
  evaluator::TimePoint start_;
};

/// The speedup of each workload's plans, and what became of the candidates.
std::string closing_table(const transforms::Trace& trace,
                          const std::vector<mcts::Search::Standing>& standings,
                          const evaluator::MeasurementLog::Totals& totals,
                          evaluator::Seconds searched, const mcts::Search::Settings& settings);

}  // namespace lora::cli
