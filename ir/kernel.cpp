#include "ir/kernel.hpp"

#include "ir/support.hpp"

namespace lora::ir {
namespace {

std::vector<View> distinct_operands(const Mma& mma, View Mma::Product::*side) {
  std::vector<View> views;
  for (const Mma::Product& product : mma.products) {
    if (!contains(views, product.*side)) views.push_back(product.*side);
  }
  return views;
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

int Kernel::register_limit() const {
  // Each quarter of a multiprocessor has its own registers, for every fourth warp.
  const int warps = (resident * launched_threads() / kWarpSize + 3) / 4 * 4;
  return std::min(kMaxThreadRegisters, kBlockRegisters / (warps * kWarpSize));
}

int Kernel::shared_bytes() const {
  constexpr int kBarrierBytes = 8;
  int total = 2 * ring * kBarrierBytes;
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

}  // namespace lora::ir
