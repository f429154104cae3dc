// The worker: checks and times compiled cores on the GPU. It is a process of its own because a
// candidate may crash, hang or poison the CUDA context.
#include <c10/cuda/CUDACachingAllocator.h>
#include <poll.h>
#include <unistd.h>

#include <iostream>
#include <list>
#include <random>
#include <thread>

#include "evaluator/worker/file.hpp"
#include "evaluator/worker/saved_inputs.hpp"
#include "evaluator/worker/stress.hpp"

namespace lora::worker {
namespace {

/// Timed inputs are this much larger than the probe's, so that a winner has room to spare.
constexpr double kTimedGain = 1.3;
/// A candidate this many times slower than eager is not worth more of the GPU's time.
constexpr double kHopeless = 3;

constexpr int kMostCalls = 15;

double median_milliseconds(const Forward& forward, const Arguments& inputs, int calls) {
  std::vector<double> times(static_cast<size_t>(calls));
  for (double& time : times) time = milliseconds(forward, inputs);
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

struct Fault {
  std::string text;
};

/// Checks one file, at one size after another.
class Examiner {
 public:
  explicit Examiner(File& file) : file_(file) {}

  void check(const Draw& draw, std::string_view kind, int size, bool precise = true) const {
    const std::string fault = find_fault(file_.forward(false), file_.eager(), draw, precise);
    if (!fault.empty()) throw Fault{c10::str(fault, " on ", kind, " inputs of size ", size)};
  }

  void check_thoroughly(const protocol::Request& request) const {
    for (const int size : request.sizes) {
      check([&] { return file_.draw(size, false); }, "unit-variance", size);
      check([&] { return file_.draw(size, true); }, "fan-in-scaled", size);
    }
    request.families ? check_families(request) : check_omissions(request.sizes.back());
  }

 private:
  void check_families(const protocol::Request& request) const {
    size_t turn = 0;
    for (const Family& family : hard_families()) {
      const int size = request.sizes[turn++ % request.sizes.size()];
      const auto draw = [&] {
        Arguments inputs = file_.draw(size, request.scaled);
        family.alter(Inputs::of(inputs));
        return inputs;
      };
      check(draw, family.name, size);
    }
  }

  /// With one term gone, the others' errors have nothing to hide behind.
  void check_omissions(int size) const {
    const size_t count = file_.draw(size, true).tensors.size();
    for (size_t index = 0; index < count; ++index) {
      const auto draw = [&] {
        Arguments inputs = file_.draw(size, true);
        at::Tensor& omitted = inputs.tensors[index];
        omitted = omitted.dim() == 1 ? at::Tensor() : omitted.zero_();
        return inputs;
      };
      check(draw, "partly absent", size);
    }
  }

  File& file_;
};

Arguments timed_inputs(const protocol::Request& request, const File& file, int size) {
  if (request.inputs.empty()) {
    Arguments inputs = file.draw(size, request.scaled);
    if (request.scaled) inputs.tensors.front().mul_(kTimedGain);
    return inputs;
  }
  // A worker serves one search. They are copied, since a bad candidate may change them.
  static const Inputs saved = read_inputs(request.inputs, at::kCUDA);
  return {{saved.w.clone(), saved.x.clone(), saved.a.clone(), saved.b.clone()}};
}

void launch_each(const protocol::Request& request) {
  Arguments inputs;
  for (size_t index = 0; index < request.files.size(); ++index) {
    File file(request, index);
    if (index == 0) inputs = timed_inputs(request, file, request.sizes.at(0));
    file.forward(true)(inputs);
  }
}

std::vector<protocol::Timing> check_and_time(const protocol::Request& request) {
  std::list<File> files;
  for (size_t index = 0; index < request.files.size(); ++index) files.emplace_back(request, index);
  std::vector<Forward> forwards{files.front().eager()};
  for (File& file : files) forwards.push_back(file.forward(request.bypass));
  const Examiner examiner(files.front());
  if (request.thorough) examiner.check_thoroughly(request);

  std::vector<protocol::Timing> timings;
  for (const int size : request.sizes) {
    Arguments inputs;
    const auto draw = [&] { return inputs = timed_inputs(request, files.front(), size); };
    request.bypass ? void(draw()) : examiner.check(draw, "the timed", size, false);
    for (const Forward& forward : forwards) forward(inputs);
    auto& times =
        timings.emplace_back(protocol::Timing{files.front().objection(), {}}).milliseconds;
    times.resize(forwards.size());
    const int calls = request.round_milliseconds == 0
                          ? 1
                          : std::clamp(static_cast<int>(request.round_milliseconds /
                                                        milliseconds(forwards.front(), inputs)),
                                       1, kMostCalls) |
                                1;
    for (int round = 0; round < request.rounds; ++round) {
      for (size_t turn = 0; turn < forwards.size(); ++turn) {
        // A call inherits the clocks and the cache from the one before, so the order alternates.
        const size_t each = round % 2 == 0 || turn == 0 ? turn : forwards.size() - turn;
        times[each].push_back(median_milliseconds(forwards[each], inputs, calls));
      }
      const bool hopeless = round == 1 && timings.size() == 1 &&
                            std::min(times[1][0], times[1][1]) > kHopeless * times[0][1];
      if (hopeless) return timings;
    }
  }
  return timings;
}

protocol::Reply answer(const protocol::Request& request) {
  try {
    at::globalContext().setAllowTF32CuBLAS(request.tf32);
    if (request.job == protocol::Job::kInspect)
      return {.inputs = describe(read_inputs(request.inputs, at::kCPU))};
    if (request.job == protocol::Job::kLaunch) {
      launch_each(request);
      return {};
    }
    if (request.job == protocol::Job::kStress) {
      File file(request, 0);
      return {.trials = stress(request, {file.forward(false), file.eager(),
                                         [&](int size) { return file.draw(size, request.scaled); },
                                         [&] { return file.route(); }})};
    }
    protocol::Reply reply{check_and_time(request)};
    if (request.thorough) c10::cuda::CUDACachingAllocator::emptyCache();
    return reply;
  } catch (const Fault& fault) {
    return {.fault = fault.text};
  } catch (const std::exception& error) {
    const std::string text = error.what();
    return {.error = text.substr(0, text.find('\n'))};
  }
}

protocol::Card open_card() {
  if (!at::cuda::is_available()) return {.name = "", .tf32 = runtime::in_tf32_mode()};
  at::empty({1}, at::kCUDA);
  at::Generator generator = at::cuda::detail::getDefaultCUDAGenerator();
  generator.set_current_seed(std::random_device()());
  const cudaDeviceProp& device = *at::cuda::getCurrentDeviceProperties();
  return {device.name, device.major * 10 + device.minor,
          static_cast<int>(device.sharedMemPerBlockOptin), runtime::in_tf32_mode()};
}

/// The main thread may be waiting for a kernel that never ends.
void end_with_parent() {
  pollfd channel{STDIN_FILENO, 0, 0};
  while (poll(&channel, 1, -1) < 0) {
  }
  std::_Exit(0);
}

}  // namespace
}  // namespace lora::worker

int main() try {
  using namespace lora;
  std::thread(worker::end_with_parent).detach();
  std::cout << protocol::line(worker::open_card()) << std::endl;
  for (std::string line; std::getline(std::cin, line);) {
    const protocol::Reply reply = worker::answer(nlohmann::json::parse(line));
    std::cout << protocol::line(reply) << std::endl;
    if (!reply.error.empty()) std::_Exit(1);
  }
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
