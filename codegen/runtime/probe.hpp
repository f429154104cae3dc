// Inputs of our own, to try plans on.
#pragma once

#include <ATen/cuda/CUDAGeneratorImpl.h>
#include <ATen/ops/arange.h>

#include "codegen/runtime/call.hpp"

namespace lora::runtime {

/// Every size that varies, with one value.
inline Sizes all_sizes(const Operator& op, int size) {
  Sizes sizes;
  for (const Shape& shape : op.inputs) {
    for (const Extent& extent : {shape.rows, shape.cols}) {
      if (extent.name != nullptr) sizes[extent.name] = size;
    }
  }
  return sizes;
}

/// Gaussian inputs. If they are `scaled`, each weight is so by its fan-in.
inline Arguments draw_inputs(const Operator& op, const Sizes& sizes, at::Device device, bool scaled,
                             const std::optional<at::Generator>& generator = {}) {
  // Unlike a power of two, this shows whether a scaling rounds where the reference's does.
  constexpr double kScalar = 1.3;
  Arguments drawn{{}, std::vector(op.scalars, kScalar)};
  for (const Shape& shape : op.inputs) {
    const std::array both{size_of(shape.rows, sizes), size_of(shape.cols, sizes)};
    const double deviation = scaled && shape.fan_in >= 0 ? 1 / std::sqrt(both.at(shape.fan_in)) : 1;
    const at::IntArrayRef dimensions =
        at::IntArrayRef(both).slice(shape.kind == Shape::Kind::kRow ? 1 : 0);
    drawn.tensors.push_back(at::empty(dimensions, at::device(device).dtype(element(op.type).scalar))
                                .normal_(0, deviation, generator));
  }
  return drawn;
}

/// The same for each `seed`. It lacks the rows that `like` does.
inline Arguments make_probe(const Operator& op, const Sizes& sizes, const Call& like,
                            int seed = 1) {
  at::Generator generator = at::cuda::detail::createCUDAGenerator(like.device().index());
  generator.set_current_seed(seed);
  Arguments probe = draw_inputs(op, sizes, like.device(), true, generator);
  for (size_t i = 0; i < probe.tensors.size(); ++i) {
    if (!like.arguments().tensors[i].defined()) probe.tensors[i].reset();
  }
  return probe;
}

/// About a third of the rows, evenly spread, so that a self-check needs no more memory than a call
/// does. A kernel for a fixed size may count on whole tiles.
inline at::Tensor sample_of_rows(const at::Tensor& matrix) {
  constexpr int64_t kTallestTile = 256;
  const int64_t rows = matrix.size(0);
  const int64_t count = rows / 3 / kTallestTile * kTallestTile;
  if (count == 0) return matrix;
  return matrix.index_select(
      0,
      at::arange(count, matrix.options().dtype(at::kLong)).mul_(rows - 1).div_(count - 1, "floor"));
}

}  // namespace lora::runtime
