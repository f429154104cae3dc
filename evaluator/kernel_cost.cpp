#include "evaluator/kernel_cost.hpp"

#include <cmath>

#include "evaluator/kernel_work.hpp"
#include "ir/walk.hpp"

namespace lora::evaluator {

using namespace ir;

namespace {

constexpr double kSchedulers = 4;
constexpr double kAddressRegisters = 16;
/// What the compiler takes beyond the tiles, if it may.
constexpr double kSpareRegisters = 40;
/// In bytes. Most spills lie outside the inner loop.
constexpr double kSpillThatDoubles = 1500;
/// The share of the lesser pipes' work that does not hide behind the busiest.
constexpr double kExposed = 0.12;

/// The most registers that a thread holds through one product: for tiles, and for its operands.
double live_registers(const Kernel& kernel, const Work& work) {
  std::map<std::string, std::pair<int, int>> spans;
  std::map<int, const Mma*> products;
  int clock = 0;
  const auto use = [&](const std::string& tile) {
    spans.try_emplace(tile, clock, 0).first->second.second = clock;
  };
  for_each_statement(kernel.body, [&](const Statement& statement) {
    ++clock;
    if (const auto* mma = std::get_if<Mma>(&statement)) {
      products[clock] = mma;
      for (const Mma::Product& product : mma->products) use(product.to);
    } else if (const auto* compute = std::get_if<Compute>(&statement)) {
      use(compute->to);
      for (const std::string& operand : compute->operands) use(operand);
    } else if (const auto* seed = std::get_if<Seed>(&statement)) {
      use(seed->to);
    }
  });
  const double tile = kernel.elements_per_thread();
  double most = tile;
  for (const auto& [moment, mma] : products) {
    const auto tiles =
        std::count_if(spans.begin(), spans.end(), [&, now = moment](const auto& each) {
          return each.second.first <= now && now <= each.second.second &&
                 !find_named(kernel.registers, each.first)->parked;
        });
    const auto operands = work.operand_registers.find(mma);
    most = std::max(most, static_cast<double>(tiles) * tile +
                              (operands != work.operand_registers.end() ? operands->second : 0));
  }
  return most;
}

}  // namespace

KernelCost kernel_cost(const Program& program, const Kernel& kernel, const Target& target,
                       const Bindings& sizes, int spilled_bytes) {
  const Work work = count_work(program, kernel, target, sizes);
  if (work.blocks == 0) return {};
  const double threads = kernel.launched_threads();
  // A lane of a repair holds both of its lines.
  const double needed = live_registers(kernel, work) + (kernel.slots > 0 ? 80 : 0);
  const double granted = std::min<double>(needed + kSpareRegisters, kernel.register_limit());
  const double spills =
      1 + std::max((needed + kAddressRegisters - granted) / 64, spilled_bytes / kSpillThatDoubles);

  const double per_multiprocessor = std::ceil(work.blocks / target.multiprocessors);
  const bool alone = kernel.lends_registers ||
                     std::get<Loop>(kernel.body.front()).binding == Loop::Binding::kPersistent;
  const double resident =
      alone ? 1
            : std::floor(std::min({kBlockRegisters / (threads * granted) + 1e-9,
                                   target.resident_threads / threads,
                                   target.shared_bytes / std::max(1.0, 1.0 * kernel.shared_bytes()),
                                   per_multiprocessor}));
  const double waves = std::ceil(per_multiprocessor / resident);

  const double busiest = std::max({work.math, work.issue, work.shared});
  const double warps_per_scheduler = resident * kernel.threads() / kWarpSize / kSchedulers;
  const double busy = (busiest + kExposed * (work.math + work.issue + work.shared - busiest)) *
                      spills * (1 + 0.1 / warps_per_scheduler);
  // A warp has one scheduler, however many are idle.
  const double warp_issue = work.issue * kSchedulers * kWarpSize / kernel.threads();
  const double cycles =
      std::max({per_multiprocessor * busy + waves * work.latency / resident,
                waves * (std::max(busy, warp_issue) + work.latency), waves * work.fetching});
  const double cycle = 1 / (target.clock_ghz * 1e9);
  const double each = per_multiprocessor * cycle;
  return {cycles * cycle,
          work.blocks * work.bytes,
          waves,
          std::min(1.0, work.blocks / target.multiprocessors),
          {each * work.math, each * work.issue, each * work.shared,
           waves * cycle * work.latency / resident}};
}

}  // namespace lora::evaluator
