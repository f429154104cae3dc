#pragma once

#include <memory>

#include "cli/search_options.hpp"
#include "evaluator/compiler.hpp"
#include "evaluator/worker_client.hpp"

namespace lora::cli {

/// What this machine lets a search measure with: its GPU, or else the cost model.
class Machine {
 public:
  /// Refuses a target that the card cannot run.
  Machine(const SearchOptions& options, const evaluator::Deadline& deadline);

  /// A trace with no plans yet, for the target and the card.
  const transforms::Trace& empty_trace() const { return empty_; }
  /// The row of the targets that is most like the card.
  const ir::Target& card() const { return *card_; }
  evaluator::Evaluator& evaluator() const { return *evaluator_; }

  /// Null with no GPU.
  evaluator::WorkerClient* gpu() const { return worker_.get(); }

  /// Runs PyTorch so that its `load` builds for the card, or with no GPU for the target.
  evaluator::Command python() const;

 private:
  std::unique_ptr<evaluator::WorkerClient> worker_;
  transforms::Trace empty_;
  const ir::Target* card_ = nullptr;
  std::unique_ptr<evaluator::Evaluator> evaluator_;
};

std::unique_ptr<evaluator::WorkerClient> start_worker(const evaluator::fs::path& log_folder,
                                                      const evaluator::Deadline& deadline);

/// `wanted`, or if that is null the newest target, provided that the card runs it.
const ir::Target& target_for(const protocol::Card& card, const ir::Target* wanted);

evaluator::Compiler compiler_for(const protocol::Card& card, const ir::Target& target);

/// The target when there is no card to ask: the course's.
const ir::Target& default_target();

}  // namespace lora::cli
