// A closed space whose every schedule has been measured, so that strategies can be compared with no
// GPU. It is benchmark data: a search never reads one.
#pragma once

#include <unordered_map>

#include "evaluator/history.hpp"
#include "mcts/walk.hpp"

namespace lora::mcts {

class Landscape {
 public:
  static constexpr size_t kMaxSchedules = 20000;

  /// `space` is the text of a space file. The landscape has no measurements yet.
  static Landscape of_space(std::string_view space);

  /// A space on one line, and then the lines that the methods below return.
  static Landscape parse(std::string_view text);

  std::string header_line() const;
  std::string card_line(const std::string& name, double compiled_speedup);
  std::string measurement_line(const Walk& schedule, const evaluator::Measurement& result);
  std::string profile_line(const Walk& schedule, const evaluator::Profile& profile);

  const Walk& root() const { return root_; }
  transforms::SizeRange sizes() const { return sizes_; }
  const std::string& card() const { return card_; }
  double compiled_speedup() const { return compiled_; }
  size_t whole_bytes() const { return whole_bytes_; }

  /// Every distinct program. Holding them all also makes any walk through the space cheap.
  const std::vector<Walk>& schedules() const { return schedules_; }

  /// Zero for a rejected schedule, and empty for one that is not measured yet.
  std::optional<double> speedup(const Walk& schedule) const;

  /// Those of its kernels that have been profiled, in this schedule or another.
  evaluator::Profile profile(const Walk& schedule) const;

  /// Measured schedules that between them have each kernel that no profile has covered.
  std::vector<Walk> unprofiled() const;

 private:
  explicit Landscape(transforms::Json header);

  void enumerate(const Walk& walk);
  /// For each row of the menu, which of its actions the schedule takes, or a dot.
  std::string picks_of(const Walk& schedule) const;
  void read(const transforms::Json& record);
  std::string add(const transforms::Json& record);

  transforms::Json header_;
  transforms::SizeRange sizes_;
  Walk root_;
  std::vector<Walk> schedules_;
  std::vector<Walk> others_;  ///< Repeats and dead ends.
  std::unordered_map<std::string, size_t> by_picks_;
  std::unordered_map<uint64_t, std::optional<double>> speedups_;
  std::unordered_map<uint64_t, std::optional<evaluator::KernelProfile>>
      kernels_;  ///< Empty if not launched.
  std::string card_;
  double compiled_ = 1;
  size_t whole_bytes_ = 0;
};

}  // namespace lora::mcts
