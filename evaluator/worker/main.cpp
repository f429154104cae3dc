// The worker: checks and times compiled cores on the GPU. It is a process of its own because a
// candidate may crash, hang or poison the CUDA context.
#include <c10/cuda/CUDACachingAllocator.h>
#include <dlfcn.h>
#include <unistd.h>

#include <iostream>
#include <list>
#include <random>

#include "codegen/runtime/dispatcher.hpp"
#include "evaluator/protocol.hpp"
#include "evaluator/worker/stress.hpp"

namespace lora::worker {
namespace {

/// Timed inputs are this much larger than the probe's, so that a winner has room to spare.
constexpr double kTimedGain = 1.3;
/// A candidate this many times slower than eager is not worth more of the GPU's time.
constexpr double kHopeless = 3;

/// Ends a worker that hangs after its parent has died.
constexpr unsigned kWatchdogSeconds = 300;

at::Tensor run_unchecked(const runtime::Operator& op, const Inputs& inputs) {
  const runtime::Call call(op, inputs.list());
  runtime::Inspection inspection(op, call);
  at::Tensor output;
  runtime::Attempt(op.plans.at(0), call, inspection).run(output);
  return output;
}

/// Compiled cores, behind the same dispatcher that a generated file has.
class File {
 public:
  explicit File(const std::vector<std::string>& cores) : dispatcher_(load(cores)) {}

  Forward forward(bool bypass) {
    return [this, bypass](const Inputs& inputs) {
      const runtime::Operator& op = dispatcher_.op();
      if (bypass) return run_unchecked(op, inputs);
      last_ = dispatcher_(inputs.list());
      outputs_ = static_cast<double>(last_.output.numel());
      return std::exchange(last_.output, {});
    };
  }

  /// Why the last call ran no plan.
  std::string objection() const { return last_.objection != nullptr ? last_.objection : ""; }

  protocol::Route route() const {
    const runtime::Plan* plan = last_.plan;
    std::string text = plan == nullptr    ? "the reference"
                       : plan->speculates ? "speculation"
                       : plan->guarded    ? "free rounding"
                                          : "an exact plan";
    if (last_.guard_objection != nullptr && (plan == nullptr || !plan->guarded))
      text += c10::str(", as ", last_.guard_objection);
    return {text, static_cast<double>(last_.audit.selected) / outputs_,
            1.0 * last_.audit.worst / runtime::Tally::kUnit};
  }

 private:
  struct Unload {
    void operator()(void* library) const {
      cudaDeviceSynchronize();
      dlclose(library);
    }
  };

  runtime::Operator load(const std::vector<std::string>& cores) {
    runtime::Operator whole;
    for (const std::string& path : cores) {
      void* library = libraries_.emplace_back(dlopen(path.c_str(), RTLD_NOW)).get();
      void* entry = library != nullptr ? dlsym(library, "lora_describe") : nullptr;
      TORCH_CHECK(entry != nullptr, dlerror());
      runtime::Operator op;
      reinterpret_cast<void (*)(runtime::Operator&)>(entry)(op);
      op.plans.insert(op.plans.begin(), whole.plans.begin(), whole.plans.end());
      whole = std::move(op);
    }
    return whole;
  }

  std::vector<std::unique_ptr<void, Unload>> libraries_;
  runtime::Dispatcher dispatcher_;
  runtime::Dispatcher::Outcome last_{{}, nullptr, nullptr};
  double outputs_ = 1;
};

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

std::vector<protocol::Timing> check_and_time(const protocol::Request& request) {
  std::list<File> files;
  std::vector<Forward> forwards{eager};
  for (const std::vector<std::string>& cores : request.files) {
    forwards.push_back(files.emplace_back(cores).forward(request.bypass));
  }
  if (request.thorough) check_thoroughly(forwards.at(1), request.sizes, request.scaled);

  std::vector<protocol::Timing> timings;
  for (const int size : request.sizes) {
    const Inputs inputs = request.scaled ? fan_in_scaled(size, kTimedGain) : unit_variance(size);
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
    if (request.family >= 0) {
      File file(request.files.at(0));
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
  if (!at::cuda::is_available()) return {};
  at::empty({1}, at::kCUDA);
  at::Generator generator = at::cuda::detail::getDefaultCUDAGenerator();
  generator.set_current_seed(std::random_device()());
  const cudaDeviceProp& device = *at::cuda::getCurrentDeviceProperties();
  return {device.name, device.major * 10 + device.minor,
          static_cast<int>(device.sharedMemPerBlockOptin)};
}

}  // namespace
}  // namespace lora::worker

int main() try {
  using namespace lora;
  std::cout << protocol::line(worker::open_card()) << std::endl;
  for (std::string line; std::getline(std::cin, line);) {
    alarm(worker::kWatchdogSeconds);
    const protocol::Reply reply = worker::answer(nlohmann::json::parse(line));
    std::cout << protocol::line(reply) << std::endl;
    if (!reply.error.empty()) std::_Exit(1);
    alarm(0);
  }
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
