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

struct Fault {
  std::string text;
};

void check(const Forward& forward, const Inputs& inputs, std::string_view family, bool precise) {
  const std::string fault = find_fault(forward, inputs, precise);
  if (!fault.empty())
    throw Fault{c10::str(fault, " on ", family, " inputs of size ", inputs.w.size(0))};
}

void check_thoroughly(const Forward& forward, const std::vector<int>& sizes, bool scaled) {
  for (const int size : sizes) {
    check(forward, unit_variance(size), "unit-variance", true);
    check(forward, fan_in_scaled(size), "fan-in-scaled", true);
  }
  size_t turn = 0;
  for (const Family& family : hard_families()) {
    const int size = sizes[turn++ % sizes.size()];
    Inputs inputs = scaled ? fan_in_scaled(size) : unit_variance(size);
    family.alter(inputs);
    check(forward, inputs, family.name, true);
  }
}

Inputs timed_inputs(const protocol::Request& request, int size) {
  if (request.inputs.empty())
    return request.scaled ? fan_in_scaled(size, kTimedGain) : unit_variance(size);
  // A worker serves one search. They are copied, since a bad candidate may change them.
  static const Inputs saved = read_inputs(request.inputs, at::kCUDA);
  return {saved.w.clone(), saved.x.clone(), saved.a.clone(), saved.b.clone()};
}

void launch_each(const protocol::Request& request) {
  const Inputs inputs = timed_inputs(request, request.sizes.at(0));
  for (size_t index = 0; index < request.files.size(); ++index)
    File(request, index).forward(true)(inputs);
}

std::vector<protocol::Timing> check_and_time(const protocol::Request& request) {
  std::list<File> files;
  std::vector<Forward> forwards{eager};
  for (size_t index = 0; index < request.files.size(); ++index) {
    forwards.push_back(files.emplace_back(request, index).forward(request.bypass));
  }
  if (request.thorough) check_thoroughly(forwards.at(1), request.sizes, request.scaled);

  std::vector<protocol::Timing> timings;
  for (const int size : request.sizes) {
    const Inputs inputs = timed_inputs(request, size);
    for (const Forward& forward : forwards) forward(inputs);
    if (!request.bypass) check(forwards.at(1), inputs, "the timed", false);
    auto& times =
        timings.emplace_back(protocol::Timing{files.front().objection(), {}}).milliseconds;
    times.resize(forwards.size());
    for (int round = 0; round < request.rounds; ++round) {
      for (size_t turn = 0; turn < forwards.size(); ++turn) {
        // A call inherits the clocks and the cache from the one before, so the order alternates.
        const size_t each = round % 2 == 0 || turn == 0 ? turn : forwards.size() - turn;
        times[each].push_back(milliseconds(forwards[each], inputs));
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
      return {.trials = stress(request, file.forward(false), [&] { return file.route(); })};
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
