#pragma once

#include <memory>

#include "cli/arguments.hpp"
#include "evaluator/compiler.hpp"
#include "evaluator/worker_pool.hpp"

namespace lora::cli {

/// The programs that measuring takes, and how to reach the GPUs.
class Tools {
 public:
  Tools();

  /// They write into this object.
  po::options_description options();

  /// What goes before each worker's command.
  std::vector<evaluator::Command> launchers() const;
  bool is_remote() const { return !launchers_.empty(); }

  std::unique_ptr<evaluator::WorkerPool> start_workers(const evaluator::fs::path& log_folder,
                                                       const evaluator::Deadline& deadline) const;

  /// Refuses if nvcc does not run.
  void check_nvcc(const evaluator::Deadline& deadline) const;
  evaluator::Compiler compiler_for(const protocol::Card& card, const ir::Target& target) const;

  const std::string& python() const { return python_; }
  const std::string& ncu() const { return ncu_; }

 private:
  std::string nvcc_, python_, ncu_ = "ncu";
  std::string devices_;
  Words launchers_;
};

}  // namespace lora::cli
