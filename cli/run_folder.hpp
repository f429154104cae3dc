#pragma once

#include "report/run.hpp"

namespace lora::cli {

/// The folder of a search that is under way, which no other may use meanwhile.
class RunFolder {
 public:
  /// Refuses a folder that holds a run, unless that is to be resumed.
  RunFolder(evaluator::fs::path path, bool resume);

  /// In runs/: a name for a new folder, and the folder that was last worked in.
  static evaluator::fs::path fresh();
  static evaluator::fs::path last();

  const evaluator::fs::path& path() const { return path_; }

  /// What the folder held. Empty unless that run got as far as its log.
  const std::optional<report::Run>& earlier() const { return earlier_; }

 private:
  evaluator::fs::path path_;
  evaluator::Claim claim_;
  std::optional<report::Run> earlier_;
};

}  // namespace lora::cli
