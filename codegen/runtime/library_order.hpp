// Finds out how the library sums a product of a given shape. That differs by card and by release.
#pragma once

#include <ATen/Context.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/zeros.h>
#include <torch/version.h>

#include <array>
#include <map>
#include <mutex>
#include <tuple>

#include "ir/portable/order.hpp"

namespace lora::runtime {

/// Whether PyTorch now multiplies float32 matrices in TF32. Since 2.9 the old query throws once a
/// program has used the new setting.
inline bool in_tf32_mode() {
  const at::Context& context = at::globalContext();
#if TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR >= 210
  return context.float32Precision(at::Float32Backend::CUDA, at::Float32Op::MATMUL) ==
         at::Float32Precision::TF32;
#elif TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR == 209
  return context.float32Precision("cuda", "matmul") == "tf32";
#else
  return context.allowTF32CuBLAS();
#endif
}

/// Which of cuBLAS and cuBLASLt PyTorch now prefers. They may sum in different orders.
inline int blas_backend() {
#if TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR >= 204
  return static_cast<int>(at::globalContext().blasPreferredBackend());
#else
  return 0;
#endif
}

/// Row i of the left operand has three terms from column i on, and the right one is all ones. So
/// one product asks the same question at every place in the sum.
class OrderProbe {
 public:
  OrderProbe(at::Device device, int rows, int length, int cols)
      : lhs_(at::zeros({rows, length}, at::device(device).dtype(at::kFloat))),
        ones_(at::ones({length, cols}, lhs_.options())),
        length_(length) {}

  Order discover() {
    // A one that meets this in a sum is lost.
    constexpr float kHuge = 0x1p30F;
    const bool rounds = gives_one({1 + 0x1p-20F, 0, 0}).front();
    const std::vector<bool> ends_chain = gives_one({1, kHuge, -kHuge});
    const auto first_end = std::find(ends_chain.begin(), ends_chain.end(), true);
    const int chain = first_end == ends_chain.end()
                          ? length_
                          : static_cast<int>(first_end - ends_chain.begin()) + 1;

    Order order(length_, chain);
    if (rounds) {
      group_starts_ = gives_one({kHuge, -kHuge, 1});
      group_starts_.insert(group_starts_.begin(), 2, false);
      order = Order(length_, chain, lead(0, chain), lead(order.last_chain * chain, length_));
    }
    order.rounds = rounds;
    return order;
  }

 private:
  /// For each row that has all three terms.
  std::vector<bool> gives_one(const std::array<float, 3>& terms) {
    for (int offset = 0; offset < 3; ++offset) lhs_.diagonal(offset).fill_(terms.at(offset));
    const at::Tensor sums = lhs_.mm(ones_).select(1, 0).slice(0, 0, length_ - 2).eq(1).cpu();
    std::vector<bool> ones(sums.numel());
    std::copy_n(sums.data_ptr<bool>(), ones.size(), ones.begin());
    return ones;
  }

  /// Where the short group of the chain from `begin` to `end` ends. Zero if it is the last.
  int lead(int begin, int end) const {
    end = std::min(end, static_cast<int>(group_starts_.size()));
    int whole = begin;
    while (whole + Order::kGroup < end && group_starts_[whole + Order::kGroup])
      whole += Order::kGroup;
    // The probe cannot see a first group of one term, but it sees where the next one ends.
    for (int next = whole + 1; next < end; ++next) {
      if (group_starts_[next]) return whole - begin + (next - whole) % Order::kGroup;
    }
    return 0;
  }

  at::Tensor lhs_, ones_;
  int length_;
  std::vector<bool> group_starts_;
};

/// A guess that is right for every library seen so far. A plan's self-check shows whether it is.
inline Order library_order(at::Device device, int rows, int length, int cols) {
  static std::mutex mutex;
  static std::map<std::tuple<c10::DeviceIndex, bool, int, int, int, int>, Order> known;
  const std::lock_guard<std::mutex> lock(mutex);
  const std::tuple key{device.index(), in_tf32_mode(), blas_backend(), rows, length, cols};
  auto found = known.find(key);
  if (found == known.end())
    found = known.emplace(key, OrderProbe(device, rows, length, cols).discover()).first;
  return found->second;
}

}  // namespace lora::runtime
