#pragma once

#include "evaluator/history.hpp"

namespace lora::evaluator {

/// The candidates that the user's earlier searches have measured: a folder with a log for each.
/// A run writes only its own, so runs need no lock. No fault of it stops a search.
class KnowledgeBase {
 public:
  /// `say` is told of a log that cannot be read or written.
  KnowledgeBase(fs::path folder, History::Header header, Say say)
      : folder_(std::move(folder)), header_(std::move(header)), say_(std::move(say)) {}

  /// Under XDG_DATA_HOME, or else under HOME. Empty if neither is set.
  static fs::path usual_folder();

  /// The logs that say most about this run: the newest for each workload, of its own card first.
  std::vector<History> recall() const;

  /// Adds a record of this run. Predictions are not kept.
  void append(const std::string& record);

 private:
  /// Whether a run measured this expression in this type, at whatever sizes.
  bool is_akin(const History::Header& other) const;

  fs::path folder_;
  History::Header header_;
  Say say_;
  std::optional<Journal> own_;
  bool failed_ = false;
};

}  // namespace lora::evaluator
