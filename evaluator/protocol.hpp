// What the optimizer and its worker say to each other: one JSON object a line, each way.
// The worker begins with a Card, then answers each Request with a Reply.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace lora::protocol {

struct Card {
  std::string name;  ///< Empty if there is no GPU.
  int capability = 0;
  int shared_bytes = 0;
  bool tf32 = false;  ///< Whether PyTorch starts in TF32 mode here.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Card, name, capability, shared_bytes, tf32)

enum class Job {
  kTime,
  kStress,   ///< Run the first file on many draws of `family`.
  kLaunch,   ///< Run each file once, unchecked, for a profiler to see.
  kInspect,  ///< Describe `inputs`.
};

struct Request {
  /// Each file is a list of compiled cores, whose plans it tries in order. The first is checked,
  /// and all are timed.
  std::vector<std::vector<std::string>> files;
  bool tf32 = false;
  bool scaled = false;
  std::vector<int> sizes{};
  int rounds = 0;
  bool thorough = false;  ///< Also check fresh draws of several kinds of inputs.
  bool bypass = false;    ///< Run the first plan with no self-check, guard or comparison.
  Job job = Job::kTime;
  int family = 0;            ///< Zero is Gaussian.
  std::vector<int> plans{};  ///< If not empty, each file keeps only its plan at this index.
  std::string inputs{};      ///< If not empty, a folder of saved tensors to time with.
  bool families = false;     ///< Whether those kinds are the families that test the guard.
  double round_milliseconds =
      0;  ///< A round is the median of as many calls as take about this long.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Request, files, tf32, scaled, sizes, rounds, thorough, bypass,
                                   job, family, plans, inputs, families, round_milliseconds)

struct Timing {
  std::string objection;  ///< Why the first file ran none of its plans. Empty if it ran one.
  std::vector<std::vector<double>> milliseconds;  ///< Of eager, then of each file, by round.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Timing, objection, milliseconds)

/// How one call was served.
struct Route {
  std::string text;
  double repaired = 0;  ///< The share of the outputs.
  double surprise = 0;  ///< The audit's largest.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Route, text, repaired, surprise)

/// Fresh draws of one family at one size.
struct Trial {
  std::string family;
  double worst = 0;  ///< The largest error, as a share of its tolerance.
  double first_milliseconds = 0;
  double first_extra_matrices = 0, extra_matrices = 0;
  std::vector<double> eager{}, ours{};  ///< Milliseconds.
  std::vector<Route> routes{};
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Trial, family, worst, first_milliseconds, first_extra_matrices,
                                   extra_matrices, eager, ours, routes)

struct SavedInputs {
  int size = 0;
  double output_rms = 0;  ///< If the terms of each sum are independent.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SavedInputs, size, output_rms)

struct Reply {
  std::vector<Timing> timings{};  ///< By size. A hopeless candidate is timed at the first alone.
  std::string fault{};            ///< What was wrong with a result.
  std::string error{};            ///< What went wrong on the GPU. The worker then exits.
  std::vector<Trial> trials{};    ///< By size. Empty past the last family.
  SavedInputs inputs{};
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reply, timings, fault, error, trials, inputs)

/// Messages of the driver or a compiler need not be UTF-8.
inline std::string line(const nlohmann::json& message) {
  return message.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace lora::protocol
