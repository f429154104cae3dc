#include "transforms/registry.hpp"

#include "transforms/align_operands.hpp"
#include "transforms/call_library.hpp"
#include "transforms/cluster_blocks.hpp"
#include "transforms/concatenate_terms.hpp"
#include "transforms/double_buffer.hpp"
#include "transforms/fuse_addition.hpp"
#include "transforms/fuse_epilogue.hpp"
#include "transforms/fuse_producer.hpp"
#include "transforms/fuse_reduction.hpp"
#include "transforms/fuse_scaling.hpp"
#include "transforms/fuse_survey.hpp"
#include "transforms/halve_last_wave.hpp"
#include "transforms/interleave.hpp"
#include "transforms/lend_registers.hpp"
#include "transforms/limit_registers.hpp"
#include "transforms/narrow_cross_terms.hpp"
#include "transforms/narrow_operands.hpp"
#include "transforms/narrow_with_tails.hpp"
#include "transforms/order_blocks.hpp"
#include "transforms/overlap.hpp"
#include "transforms/pad_shared.hpp"
#include "transforms/persist_blocks.hpp"
#include "transforms/promote.hpp"
#include "transforms/reassociate.hpp"
#include "transforms/reverse_blocks.hpp"
#include "transforms/rotate_lanes.hpp"
#include "transforms/round_operands.hpp"
#include "transforms/scale_lines.hpp"
#include "transforms/scale_operands.hpp"
#include "transforms/share_ring.hpp"
#include "transforms/slice_integers.hpp"
#include "transforms/specialize_warps.hpp"
#include "transforms/speculate.hpp"
#include "transforms/split_precision.hpp"
#include "transforms/split_reduction.hpp"
#include "transforms/stage_shared.hpp"
#include "transforms/stage_stores.hpp"
#include "transforms/stagger_warps.hpp"
#include "transforms/swizzle.hpp"
#include "transforms/tile_blocks.hpp"
#include "transforms/tile_reduction.hpp"
#include "transforms/tile_selection.hpp"
#include "transforms/tile_threads.hpp"
#include "transforms/tile_warps.hpp"
#include "transforms/unroll.hpp"
#include "transforms/use_mma.hpp"
#include "transforms/vectorize.hpp"

namespace lora::transforms {

namespace {

std::vector<Transformation>& table() {
  // clang-format off
  static std::vector<Transformation> all{
      erase_type<FuseScaling>(),
      erase_type<Reassociate>(),
      erase_type<FuseReduction>(),
      erase_type<FuseEpilogue>(),
      erase_type<Speculate>(),
      erase_type<RoundOperands>(),
      erase_type<SliceIntegers>(),
      erase_type<NarrowCrossTerms>(),
      erase_type<ScaleLines>(),
      erase_type<SplitPrecision>(),
      erase_type<NarrowWithTails>(),
      erase_type<NarrowOperands>(),
      erase_type<ScaleOperands>(),
      erase_type<ConcatenateTerms>(),
      erase_type<AlignOperands>(),
      erase_type<SplitReduction>(),
      erase_type<TileBlocks>(),
      erase_type<FuseProducer>(),
      erase_type<CallLibrary>(),
      erase_type<FuseSurvey>(),
      erase_type<TileWarps>(),
      erase_type<TileSelection>(),
      erase_type<TileReduction>(),
      erase_type<StageShared>(),
      erase_type<SpecializeWarps>(),
      erase_type<UseMma>(),
      erase_type<ShareRing>(),
      erase_type<RotateLanes>(),
      erase_type<TileThreads>(),
      erase_type<Promote>(),
      erase_type<FuseAddition>(),
      erase_type<Swizzle>(),
      erase_type<PadShared>(),
      erase_type<Vectorize>(),
      erase_type<DoubleBuffer>(),
      erase_type<Interleave>(),
      erase_type<StageStores>(),
      erase_type<Unroll>(),
      erase_type<LimitRegisters>(),
      erase_type<LendRegisters>(),
      erase_type<StaggerWarps>(),
      erase_type<ClusterBlocks>(),
      erase_type<ReverseBlocks>(),
      erase_type<OrderBlocks>(),
      erase_type<PersistBlocks>(),
      erase_type<HalveLastWave>(),
      erase_type<Overlap>(),
  };
  // clang-format on
  return all;
}

}  // namespace

const std::vector<Transformation>& registry() { return table(); }

void add_transformation(Transformation added, std::string_view before) {
  std::vector<Transformation>& all = table();
  require(find_named(all, added.name) == nullptr, "there is already a transformation named {}",
          added.name);
  all.insert(all.begin() + (&named(all, before, "transformation") - all.data()), std::move(added));
}

}  // namespace lora::transforms
