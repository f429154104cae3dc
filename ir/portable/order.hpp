// The order in which the library sums a product. Like all of this folder it is C++17 with no
// dependencies, because the interpreter and generated files share it.
#pragma once

#include <climits>

#ifdef __CUDACC__
#define LORA_PORTABLE __host__ __device__
#else
#define LORA_PORTABLE
#endif

namespace lora {

/// The library cuts a sum into chains, starts each from zero, and adds them in order. Tensor cores
/// take a chain's terms in groups of eight, one of which may be short.
///
/// A kernel follows it on operands that are laid out by position: each chain starts a tile, and
/// zeros fill up the short group.
struct Order {
  static constexpr int kTile = 64;
  static constexpr int kGroup = 8;
  static constexpr int kNoTerm = INT_MAX;

  Order() = default;

  /// A lead is where in its chain the short group ends: in the last chain, and in each other.
  Order(int terms, int per_chain, int early_lead = 0, int final_lead = 0)
      : length(terms),
        chain(per_chain),
        last_chain((terms - 1) / per_chain),
        lead(early_lead),
        last_lead(final_lead) {
    const int last_tiles = tiles_for(length - last_chain * chain, last_lead);
    chain_tiles = last_chain > 0 ? tiles_for(chain, lead) : 0;
    // The last chain ends with the sum, so it need not reach a boundary.
    if (chain_tiles < last_tiles + (last_chain == 0 ? 1 : 0)) chain_tiles = last_tiles + 1;
    tiles = last_chain * chain_tiles + last_tiles;
  }

  /// The index of the term at `position`, or kNoTerm where a zero stands.
  LORA_PORTABLE int term(int position) const {
    const int index = last_chain > 0 ? position / (chain_tiles * kTile) : 0;
    const int early = index < last_chain ? lead : last_lead;
    int offset = position - index * chain_tiles * kTile;
    if (offset >= early) {
      offset -= gap(early);
      if (offset < early) return kNoTerm;
    }
    return offset < chain ? index * chain + offset : kNoTerm;
  }

  /// Whether aligned runs of `count` positions hold aligned runs of terms.
  LORA_PORTABLE bool aligned(int count) const { return (chain | lead | last_lead) % count == 0; }

  int length = 0, chain = 1, last_chain = 0;
  int lead = 0, last_lead = 0;
  int chain_tiles = 0, tiles = 0;
  bool rounds = true;  ///< In TF32 mode the library still takes some shapes in f32.

 private:
  LORA_PORTABLE static int gap(int early) { return (kGroup - early % kGroup) % kGroup; }
  static int tiles_for(int terms, int early) { return (terms + gap(early) + kTile - 1) / kTile; }
};

}  // namespace lora
