// The guard's kernels. They use no atomics, so the same inputs always get the same verdict.
#include <stdexcept>

#include "codegen/runtime/survey.hpp"

namespace lora::runtime {
namespace survey {

constexpr int kLanes = 32;
constexpr unsigned kAllLanes = 0xffffffff;
constexpr int kSegments = 8;
constexpr int kMaxTasks = 8;

struct Tasks {
  Task at[kMaxTasks];
  int first_block[kMaxTasks + 1];
};

__device__ const float* element(const Matrix& matrix, int row, int col) {
  return static_cast<const float*>(matrix.data) + row * matrix.row_stride + col * matrix.col_stride;
}

/// A place below `count`. Neighbouring indices land far apart, and on no regular grid.
__device__ int scatter(unsigned index, int count) {
  const unsigned mixed = (index + 1) * 0x9e3779b9;
  return static_cast<int>(__umulhi((mixed ^ mixed >> 15) * 0x85ebca6b, count));
}

__device__ float warp_sum(float value) {
  for (int gap = kLanes / 2; gap > 0; gap /= 2) value += __shfl_xor_sync(kAllLanes, value, gap);
  return value;
}

__device__ float warp_max(float value) {
  for (int gap = kLanes / 2; gap > 0; gap /= 2) {
    value = fmaxf(value, __shfl_xor_sync(kAllLanes, value, gap));
  }
  return value;
}

/// Exchanges values across the diagonal of a block of 32 x 32 threads.
__device__ float transpose(float value) {
  __shared__ float square[kLanes][kLanes + 1];
  __syncthreads();
  square[threadIdx.y][threadIdx.x] = value;
  __syncthreads();
  return square[threadIdx.x][threadIdx.y];
}

/// Sums of the powers of some values, and the largest of them.
struct Moments {
  float sum = 0, squares = 0, fourths = 0, peak = 0;

  __device__ void add(float value) {
    sum += value;
    squares += value * value;
    fourths += (value * value) * (value * value);
    peak = fmaxf(peak, fabsf(value));
  }
};

/// Adds `count` values that lie `step` apart, with many loads in flight.
__device__ void read(Moments& moments, const float* from, int step, int count) {
  constexpr int kBatch = 16;
  for (; count > 0; count -= kBatch, from += kBatch * step) {
    float values[kBatch];
#pragma unroll
    for (int i = 0; i < kBatch; ++i) values[i] = i < count ? __ldg(from + i * step) : 0;
#pragma unroll
    for (const float value : values) moments.add(value);
  }
}

__device__ Finding read_rows(const Matrix& matrix, int block) {
  // Lanes go whichever way is contiguous. Either way each warp ends with one row, spread over its
  // lanes.
  const int length = (matrix.cols + kSegments - 1) / kSegments;
  Moments row;
  float drift = 0;
  if (matrix.col_stride == 1) {
    const int index = block * kLanes + threadIdx.y;
    for (int start = 0; start < matrix.cols && index < matrix.rows; start += length) {
      const int first = start + threadIdx.x;
      read(row, element(matrix, index, first), kLanes,
           (min(start + length, matrix.cols) - first + kLanes - 1) / kLanes);
      const float sum = warp_sum(row.sum);
      drift += sum * sum;
      row.sum = 0;
    }
  } else {
    constexpr int kWays = kLanes / kSegments;
    const int index = block * kLanes + threadIdx.x;
    const int start = threadIdx.y / kWays * length;
    const int first = start + threadIdx.y % kWays;
    const int end = index < matrix.rows ? min(start + length, matrix.cols) : 0;
    read(row, element(matrix, index, first), kWays * static_cast<int>(matrix.col_stride),
         (end - first + kWays - 1) / kWays);
    row = {transpose(row.sum), transpose(row.squares), transpose(row.fourths), transpose(row.peak)};
    for (int gap = 1; gap < kWays; gap *= 2) row.sum += __shfl_xor_sync(kAllLanes, row.sum, gap);
    drift = warp_sum(row.sum * row.sum) / kWays;
  }
  const float squares = warp_sum(row.squares);
  const float fourths = warp_sum(row.fourths);
  // A Gaussian's fourth moment is three times its variance squared.
  const float power = fmaxf(squares / matrix.cols, sqrtf(fourths / matrix.cols / 3));

  Finding finding;
  finding.squares = warp_sum(transpose(squares));
  finding.fourths = warp_sum(transpose(fourths));
  finding.peak = warp_max(transpose(warp_max(row.peak)));
  finding.magnitude = warp_max(transpose(sqrtf(power)));
  finding.drift = warp_max(transpose(sqrtf(drift / kSegments) / length));
  return finding;
}

__device__ Finding sample_sums(const Matrix& lhs, const Matrix& rhs, int block) {
  // Each lane has one of 4 x 8 outputs, and each warp one slice of their sums.
  const int row = scatter(block * 4 + threadIdx.x / 8, lhs.rows);
  const int col = (scatter(~block, rhs.cols) + threadIdx.x % 8) % rhs.cols;
  const int length = (lhs.cols + kLanes - 1) / kLanes;
  const int first = threadIdx.y * length;
  float sum = 0, variance = 0;
#pragma unroll 4
  for (int k = first; k < min(first + length, lhs.cols); ++k) {
    const float term = *element(lhs, row, k) * *element(rhs, k, col);
    sum += term;
    variance += term * term;
  }

  // Now each warp has one output, and its lanes the partial sums.
  variance = warp_sum(transpose(variance));
  float partial = transpose(sum);
  for (int gap = 1; gap < kLanes; gap *= 2) {
    const float earlier = __shfl_up_sync(kAllLanes, partial, gap);
    if (threadIdx.x >= gap) partial += earlier;
  }
  const float square = variance > 0 ? partial * partial / variance : 0;

  Finding finding;
  finding.samples = warp_sum(transpose(variance > 0 ? 1 : 0));
  finding.ends = warp_sum(transpose(__shfl_sync(kAllLanes, square, kLanes - 1)));
  finding.partials = warp_sum(transpose(warp_sum(square) / kLanes));
  return finding;
}

__global__ void __launch_bounds__(kLanes* kLanes, 2) survey(const Tasks tasks, Finding* findings) {
  int index = 0;
  while (blockIdx.x >= tasks.first_block[index + 1]) ++index;
  const Task task = tasks.at[index];
  const int block = blockIdx.x - tasks.first_block[index];
  const Finding finding = task.against.data != nullptr
                              ? sample_sums(task.lines, task.against, block)
                              : read_rows(task.lines, block);
  if (threadIdx.x == 0 && threadIdx.y == 0) findings[blockIdx.x] = finding;
}

__global__ void glance(const Tasks tasks, float* typical) {
  constexpr int kDraws = 8;
  const Matrix matrix = tasks.at[blockIdx.x].lines;
  float squares = 0;
#pragma unroll
  for (int draw = 0; draw < kDraws; ++draw) {
    const unsigned index = draw * kLanes + threadIdx.x;
    const float value = *element(matrix, scatter(index, matrix.rows), scatter(~index, matrix.cols));
    squares += value * value;
  }
  squares = warp_sum(squares);
  if (threadIdx.x == 0) typical[blockIdx.x] = sqrtf(squares / (kDraws * kLanes));
}

inline Tasks pack(const std::vector<Task>& tasks) {
  if (tasks.size() > kMaxTasks) throw std::length_error("the guard has too many tasks");
  Tasks packed{};
  for (size_t i = 0; i < tasks.size(); ++i) {
    packed.at[i] = tasks[i];
    packed.first_block[i + 1] = packed.first_block[i] + tasks[i].blocks();
  }
  return packed;
}

}  // namespace survey

void launch_glance(const std::vector<Matrix>& matrices, float* typical, cudaStream_t stream) {
  std::vector<Task> tasks;
  for (const Matrix& matrix : matrices) tasks.push_back({matrix, {}});
  survey::glance<<<tasks.size(), survey::kLanes, 0, stream>>>(survey::pack(tasks), typical);
}

void launch_survey(const std::vector<Task>& tasks, Finding* findings, cudaStream_t stream) {
  const survey::Tasks packed = survey::pack(tasks);
  const dim3 threads(survey::kLanes, survey::kLanes);
  survey::survey<<<packed.first_block[tasks.size()], threads, 0, stream>>>(packed, findings);
}

}  // namespace lora::runtime
