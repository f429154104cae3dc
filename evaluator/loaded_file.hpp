#pragma once

#include <optional>

#include "evaluator/process.hpp"
#include "transforms/description.hpp"
#include "transforms/workload.hpp"

namespace lora::evaluator {

/// A file, built in a Python process: by PyTorch's `load` if it is of the course's operator, and
/// otherwise by the package's.
/// Its methods refuse with the cause if that process fails or is late.
class LoadedFile {
 public:
  /// For each operator that was asked for.
  struct Trial {
    std::vector<bool> passed;
    std::vector<std::vector<double>> milliseconds;  ///< By round.
  };

  LoadedFile(const Command& python, std::string_view source, const transforms::Described& described,
             fs::path log, Deadline deadline);

  /// Checks and times operators on one fresh draw. They are "file", "eager", "addmm_" and
  /// "torch.compile".
  Trial attempt(const std::vector<std::string>& operators, const transforms::Workload& workload,
                int size, int rounds);

 private:
  nlohmann::json receive();

  fs::path log_;
  Deadline deadline_;
  ScratchFolder scratch_;
  std::optional<Process> process_;
};

}  // namespace lora::evaluator
