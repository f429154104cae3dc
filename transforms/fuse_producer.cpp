#include "transforms/fuse_producer.hpp"

#include "ir/dataflow.hpp"
#include "transforms/sites.hpp"
#include "transforms/tile_builder.hpp"

namespace lora::transforms {

using namespace ir;

namespace {

bool is_fusible(const Op* producer) {
  const auto* matmul = unlowered<Matmul>(producer);
  return (matmul != nullptr && matmul->parts == 1) || unlowered<Add>(producer) != nullptr ||
         unlowered<Scaling>(producer) != nullptr || unlowered<Total>(producer) != nullptr;
}

}  // namespace

const About FuseProducer::about{
    .name = "fuse_producer",
    .parameters = {"kernel", "tensor"},
    .site = 2,
    .summary = "Computes a tile where a kernel would load it.",
    .needs =
        "A tensor that this kernel loads once and nothing else reads, from arithmetic "
        "that is not lowered.",
    .appeal = 0.7,
    .relieves = {Bottleneck::kMemory},
};

std::vector<FuseProducer> FuseProducer::candidates(const Program& program) {
  std::vector<FuseProducer> found;
  for_each_kernel(program, [&](const std::string& name, const Kernel& each) {
    for (const Load* load : find_all<Load>(each.body)) {
      const Op* producer = absorbable_producer(program, load->from.buffer);
      if (load->transposes) continue;
      if (is_fusible(producer)) {
        found.push_back({name, load->from.buffer});
      }
    }
  });
  return found;
}

void FuseProducer::apply(Program& program) const {
  Kernel& consumer = kernel_named(program, kernel);
  const std::vector<Load*> loads = find_all<Load>(consumer.body);
  const auto load = std::find_if(loads.begin(), loads.end(),
                                 [&](const Load* each) { return each->from.buffer == tensor; });
  require(load != loads.end(), "{} does not load {}", kernel, tensor);

  TileBuilder builder(program, consumer, (*load)->from.rows, (*load)->from.cols);
  const Op* producer = absorbable_producer(program, tensor);
  require((*load)->from.rows.order.empty() && (*load)->from.cols.order.empty() &&
              !(*load)->transposes && consumer.slots == 0,
          "{} does not load whole tiles of {} as they lie", kernel, tensor);
  require(is_fusible(producer), "{} is not a product or a sum that only {} reads", tensor, kernel);
  builder.compute(*producer, (*load)->to);
  replace(consumer.body, **load, builder.body());
  remove_dead_code(program);
}

}  // namespace lora::transforms
