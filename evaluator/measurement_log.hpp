#pragma once

#include <fstream>
#include <map>
#include <mutex>

#include "evaluator/evaluator.hpp"
#include "evaluator/files.hpp"

namespace lora::evaluator {

/// An evaluator that passes work on to another, and appends each result to a file as a line of
/// JSON.
class MeasurementLog final : public Evaluator {
 public:
  struct Totals {
    int measured = 0;                              ///< Rejected ones included.
    std::map<std::string_view, int> rejections{};  ///< By kind.
  };

  MeasurementLog(Evaluator& inner, fs::path path, bool predicted);

  Measurement measure(const transforms::PlanTrace& plan, Checks checks,
                      const Deadline& deadline) override;
  void prepare(const std::vector<transforms::PlanTrace>& plans, const Deadline& deadline) override {
    inner_.prepare(plans, deadline);
  }
  Confirmation confirm(const transforms::Trace& challenger, const transforms::Trace& incumbent,
                       const transforms::Workload& workload, const Deadline& deadline) override;

  /// Of the candidates that were measured as they would ship.
  Totals totals() const;

 private:
  void append(const std::string& line);

  Evaluator& inner_;
  fs::path path_;
  Clock::time_point start_ = Clock::now();
  mutable std::mutex mutex_;
  std::ofstream file_;
  Totals totals_;
};

}  // namespace lora::evaluator
