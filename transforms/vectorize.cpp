#include "transforms/vectorize.hpp"

#include <numeric>

#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

const About Vectorize::about{
    .name = "vectorize",
    .parameters = {"kernel", "bytes"},
    .summary = "Widens loads, stores and copies.",
    .needs = "4, 8 or 16 bytes, and a copy or a thread with adjacent elements.",
    .appeal = 0.98,
    .relieves = {Bottleneck::kMemory, Bottleneck::kSharedMemory},
};

std::vector<Vectorize> Vectorize::candidates(const Program& program) {
  std::vector<Vectorize> found;
  for_each_kernel(program, [&](const std::string& name, const Kernel& /*kernel*/) {
    found.push_back({name, kMaxAccessBytes});
  });
  return found;
}

void Vectorize::apply(Program& program) const {
  require(bytes == 4 || bytes == 8 || bytes == 16, "an access takes 4, 8 or 16 bytes, not {}",
          bytes);
  Kernel& target = kernel_named(program, kernel);
  bool widened = false;
  const auto widen = [&](int& vector, const View& view, int adjacent) {
    const int widest = std::gcd(adjacent, bytes / ir::bytes(type_of(program, target, view)));
    widened |= widest > vector;
    vector = std::max(vector, widest);
  };

  const auto run = [&](const View& view) {
    return (is_by_columns(program, target, view) ? target.rows : target.cols).spread.run;
  };
  for (Load* load : find_all<Load>(target.body))
    widen(load->vector, load->from, load->transposes ? 1 : run(load->from));
  for (Store* store : find_all<Store>(target.body)) widen(store->vector, store->to, run(store->to));
  for (Copy* copy : find_all<Copy>(target.body)) {
    if (copy->kind != Copy::Kind::kBulk)
      widen(copy->vector, copy->from, as_stored(program, target, copy->from).cols.extent);
  }
  for (Mma* mma : find_all<Mma>(target.body)) {
    const View& rhs = mma->products.front().rhs;
    if (!mma->instruction->on_tensor_cores() && !is_by_columns(program, target, rhs))
      widen(mma->vector, rhs, run(rhs));
  }
  require(widened, "no access of {} can be wider", kernel);
}

}  // namespace lora::transforms
