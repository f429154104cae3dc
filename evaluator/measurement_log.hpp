#pragma once

#include <map>
#include <mutex>

#include "evaluator/history.hpp"

namespace lora::evaluator {

/// An evaluator that passes work on to another, and appends each result to a file.
class MeasurementLog final : public Evaluator {
 public:
  struct Totals {
    int measured = 0;                              ///< Rejected ones included.
    std::map<std::string_view, int> rejections{};  ///< By kind.
    std::optional<Rejection> last_rejection{};
  };

  /// Goes on after `earlier`, which is what the file holds. `copy` gets each new record too.
  MeasurementLog(Evaluator& inner, const fs::path& file, const History& earlier, Say copy = {});

  Measurement measure(const transforms::PlanTrace& plan, Checks checks,
                      const Deadline& deadline) override;
  std::vector<Profile> profile(const std::vector<transforms::PlanTrace>& plans,
                               const Deadline& deadline) override;
  void prepare(const std::vector<transforms::PlanTrace>& plans, const Deadline& deadline) override {
    inner_.prepare(plans, deadline);
  }
  Confirmation confirm(const transforms::Trace& challenger, const transforms::Trace& incumbent,
                       const transforms::Workload& workload, const Deadline& deadline) override;

  /// Of the new candidates that were measured as they would ship.
  Totals totals() const;

 private:
  void append(std::string_view event, const transforms::Workload& workload,
              const transforms::Json& fields);

  Evaluator& inner_;
  TimePoint start_;
  mutable std::mutex mutex_;
  Journal journal_;
  Say copy_;
  Totals totals_;
};

}  // namespace lora::evaluator
