#include "ir/kernel.hpp"

#include "ir/walk.hpp"

namespace lora::ir {

// These hold statements, and Clang 14 cannot default a comparison of a type that holds itself.
bool Loop::operator==(const Loop& other) const {
  return name == other.name && extent == other.extent && binding == other.binding &&
         unroll == other.unroll && body == other.body;
}
bool If::operator==(const If& other) const {
  return condition == other.condition && body == other.body;
}
bool Every::operator==(const Every& other) const {
  return loop == other.loop && period == other.period && body == other.body;
}
bool Select::operator==(const Select& other) const {
  return risk == other.risk && body == other.body;
}
bool Produce::operator==(const Produce& other) const { return body == other.body; }
bool Consume::operator==(const Consume& other) const { return body == other.body; }
namespace {

template <class Part>
std::vector<Part> distinct_operands(const Mma& mma, Part Mma::Product::*part) {
  std::vector<Part> parts;
  for (const Mma::Product& product : mma.products) {
    if (!contains(parts, product.*part)) parts.push_back(product.*part);
  }
  return parts;
}

}  // namespace

bool SharedTile::can_be_swizzled() const {
  const int width = cols * ir::bytes(type);
  return padding == 0 && (width == 32 || width == 64 || width % kPanelBytes == 0);
}

int SharedTile::bytes() const {
  constexpr int kPattern = 8 * kPanelBytes;
  return (stages * rows * pitch_bytes() + kPattern - 1) / kPattern * kPattern;
}

int Kernel::launched_threads() const {
  return threads() + (lends_registers ? kWarpgroupWarps : ring > 0 ? 1 : 0) * kWarpSize;
}

int Kernel::register_limit() const {
  // Each quarter of a multiprocessor has its own registers, for every fourth warp.
  const int warps = (resident * launched_threads() / kWarpSize + 3) / 4 * 4;
  const int equal_share = std::min(kMaxThreadRegisters, kBlockRegisters / (warps * kWarpSize));
  if (!lends_registers) return equal_share;
  constexpr int kStep = 8;
  const int lent = (equal_share / kStep * kStep - kProducerRegisters) * kWarpgroupWarps * kWarpSize;
  return std::min(kMaxThreadRegisters, equal_share / kStep * kStep + lent / threads()) / kStep *
         kStep;
}

int Kernel::selection_bytes() const {
  return slots == 0 ? 0 : rows.extent * cols.extent / 8 + 16 + 2 * slots * threads();
}

int Kernel::survey_bytes() const {
  int lines = 0;
  for (const Survey* survey : find_all<Survey>(body))
    lines = survey->columns ? rows.warps * cols.extent : cols.warps * rows.extent;
  return lines * Survey::kBytesPerLine;
}

int Kernel::staging_bytes() const {
  const bool stages =
      any_of(find_all<Store>(body), [](const Store* store) { return store->staged; });
  return stages ? rows.warps * cols.warps * rows.spread.lanes * Store::kStagedPitch *
                      ir::bytes(Type::kF32)
                : 0;
}

int Kernel::ring_bytes() const {
  constexpr int kBarrierBytes = 8;
  return 2 * ring * kBarrierBytes;
}

int Kernel::shared_bytes() const {
  int total = survey_bytes() + staging_bytes() + ring_bytes() + selection_bytes();
  for (const SharedTile& tile : shared) total += tile.bytes();
  return total;
}

bool Kernel::is_shared(const View& view) const {
  return find_named(shared, view.buffer) != nullptr;
}

std::vector<View> left_operands(const Mma& mma) {
  return distinct_operands(mma, &Mma::Product::lhs);
}

std::vector<View> right_operands(const Mma& mma) {
  return distinct_operands(mma, &Mma::Product::rhs);
}

std::vector<std::string> accumulators(const Mma& mma) {
  return distinct_operands(mma, &Mma::Product::to);
}

}  // namespace lora::ir
