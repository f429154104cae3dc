#pragma once

#include <array>
#include <string_view>

namespace lora::ir {

inline constexpr int kWarpSize = 32;
inline constexpr int kWarpgroupWarps = 4;
inline constexpr int kMaxThreads = 1024;
inline constexpr int kMaxThreadRegisters = 255;
inline constexpr int kBlockRegisters = 65536;
inline constexpr int kMaxAccessBytes = 16;

/// A GPU architecture: its limits, and the rates of one typical card for the cost model.
struct Target {
  std::string_view name;
  int capability;
  int shared_bytes;      ///< For one block.
  int resident_threads;  ///< On one multiprocessor.

  std::string_view card;
  int multiprocessors;
  double clock_ghz;
  double memory_gb_per_s;
  double l2_gb_per_s;
  int l2_megabytes;
  int fma_per_clock;      ///< FP32, on one multiprocessor.
  int mma_per_clock;      ///< 16-bit multiply-adds by `mma.sync`, on one multiprocessor.
  int i8_per_clock;       ///< The same of 8-bit integers.
  int library_per_clock;  ///< 16-bit ones by cuBLAS, which may use later instructions.

  double peak_teraflops;  ///< Of 16-bit products summed in f32, by the datasheet.

  /// Whether it has wgmma and the tensor memory accelerator. Such code runs on no later card.
  bool warpgroups = false;
};

inline constexpr std::array kTargets{
    Target{"sm_80", 80, 166912, 2048, "A100", 108, 1.41, 1400, 4000, 40, 64, 1024, 2048, 920, 312},
    Target{"sm_86", 86, 101376, 1536, "RTX 3090", 82, 1.70, 840, 2000, 6, 128, 256, 1024, 240, 71},
    Target{"sm_89", 89, 101376, 1536, "RTX 4090", 128, 2.52, 900, 4000, 72, 128, 256, 1024, 240,
           165},
    Target{"sm_90", 90, 232448, 2048, "H100 SXM", 132, 1.75, 2700, 9000, 50, 128, 1330, 2660, 1620,
           989},
    Target{"sm_90a", 90, 232448, 2048, "H100 SXM", 132, 1.75, 2700, 9000, 50, 128, 1330, 2660, 1620,
           989, true},
};

}  // namespace lora::ir
