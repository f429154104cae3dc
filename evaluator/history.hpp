// The format of measurements.jsonl: a header, then one record a line.
#pragma once

#include "evaluator/evaluator.hpp"
#include "evaluator/files.hpp"
#include "transforms/json.hpp"

namespace lora::evaluator {

struct History {
  static constexpr const char* kFile = "measurements.jsonl";

  struct Header {
    bool predicted = false;
    /// These are empty in a log of release 0.1, whose trace has the first three.
    std::string card{};
    const ir::Target* target = nullptr;
    transforms::SizeRange sizes{};
    std::vector<std::string> options{};  ///< Those that a resumed search keeps.
    const transforms::Problem* problem = transforms::Problem::course();

    std::string line() const;
  };

  struct Candidate {
    transforms::PlanTrace plan;
    Measurement result;
    double seconds = 0;  ///< Since the search began.
  };

  Header header;
  std::vector<Candidate> candidates{};
  size_t whole_bytes = 0;  ///< A kill may have left part of a record after these.

  /// Refuses a damaged or newer log, and names the line.
  static History parse(std::string_view text);
  static History read(const fs::path& file);
  static Header read_header(const fs::path& file);
};

/// Calls `visit` with each line that has its newline, and puts its number before any refusal.
/// Returns the length of those lines.
size_t for_each_line(std::string_view text, const std::function<void(std::string_view)>& visit);

transforms::Json to_json(const Measurement& result);
Measurement parse_measurement(const transforms::Json& record);
transforms::Json to_json(const Profile& profile);
Profile parse_profile(const transforms::Json& record);

}  // namespace lora::evaluator
