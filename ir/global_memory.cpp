#include "ir/global_memory.hpp"

#include <numeric>

#include "ir/support.hpp"

namespace lora::ir {

namespace {

Bindings bind_sizes(const Program& program, const Inputs& inputs) {
  // Few, so that small inputs make several waves.
  Bindings sizes{{kMultiprocessors, 3}};
  for (const std::string& name : program.inputs) {
    require(inputs.contains(name), "the input {} is missing", name);
    const auto bind = [&](const Expr& size, int64_t actual) {
      if (!size.constant()) sizes.emplace(size.text(), actual);
      require(size.evaluate(sizes) == actual, "{} has {} where {} is {}", name, actual, size,
              size.evaluate(sizes));
    };
    bind(program.tensor(name).rows, inputs.at(name).rows);
    bind(program.tensor(name).cols, inputs.at(name).cols);
  }
  return sizes;
}

float rms(const Matrix& matrix) {
  const std::vector<float>& values = matrix.values;
  return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0F) /
                   static_cast<float>(values.size()));
}

std::vector<float> row_scales(const Matrix& matrix) {
  std::vector<float> scales;
  for (int64_t row = 0; row < matrix.rows; ++row) {
    float peak = 0;
    for (int64_t col = 0; col < matrix.cols; ++col)
      peak = std::max(peak, std::abs(matrix(row, col)));
    scales.push_back(line_scale(peak));
  }
  return scales;
}

}  // namespace

GlobalMemory::GlobalMemory(const Program& program, const Inputs& inputs, Orders orders)
    : program_(program), orders_(std::move(orders)), sizes_(bind_sizes(program, inputs)) {
  bind_orders(program, orders_, sizes_);
  for (const std::string& name : program.scalars) {
    require(inputs.contains(name), "the scalar {} is missing", name);
    scalars_[name] = inputs.at(name)(0, 0);
  }
  for (const auto& [input, fit] : program.guard.value_or(Guard{}).scales) {
    const Matrix& values = inputs.at(input);
    scales_[input] = scale_for(rms(values), fit);
    line_scales_[input] = row_scales(has_lines_down(program, input) ? transposed(values) : values);
  }
  for (const Tensor& tensor : program.tensors) {
    if (tensor.window) continue;
    const Matrix values(tensor.layers * tensor.rows.evaluate(sizes_), tensor.cols.evaluate(sizes_));
    storage_[tensor.name] = {values, std::vector<bool>(values.values.size())};
  }
  for (const std::string& name : program.inputs) write(name, inputs.at(name));
}

float GlobalMemory::factor(const Gain& gain) const {
  float value = gain.constant;
  for (const std::string& scalar : gain.scalars) value *= scalars_.at(scalar);
  for (const std::string& input : gain.times) value *= scales_.at(input);
  for (const std::string& input : gain.over) value /= scales_.at(input);
  return gain.zero_if_rounded.empty() || !order(gain.zero_if_rounded).rounds ? value : 0;
}

Matrix GlobalMemory::gained(Matrix values, const Gain& gain, int64_t top, int64_t left) const {
  const auto scale = [&](const std::vector<std::string>& inputs, int64_t row, int64_t col) {
    float product = 1;
    for (const std::string& input : inputs) {
      const std::vector<float>& scales = line_scales_.at(input);
      const auto line =
          static_cast<size_t>(has_lines_down(program_, input) ? left + col : top + row);
      product *= scales[std::min(line, scales.size() - 1)];
    }
    return product;
  };
  const float common = factor(gain);
  for (int64_t row = 0; row < values.rows; ++row) {
    for (int64_t col = 0; col < values.cols; ++col) {
      values(row, col) *= gain.by_lines
                              ? common * scale(gain.times, row, col) / scale(gain.over, row, col)
                              : common;
    }
  }
  return values;
}

View GlobalMemory::whole(const std::string& tensor, int layer) const {
  const auto all = [&](const Expr& size) {
    return Interval{0, static_cast<int>(size.evaluate(sizes_))};
  };
  return {tensor, all(program_.tensor(tensor).rows), all(program_.tensor(tensor).cols), layer};
}

std::vector<int64_t> GlobalMemory::indices(const View& view, const Interval& interval,
                                           const Expr& size, const Bindings& bindings) const {
  const int64_t start = interval.start.evaluate(bindings);
  const int64_t end = size.evaluate(sizes_);
  require(start >= 0 && (interval.clipped || start + interval.extent <= end),
          "{} +: {} is out of the bounds of {}", start, interval.extent, view.buffer);
  std::vector<int64_t> all;
  for (int64_t position = start; position < start + interval.extent; ++position) {
    const int64_t index =
        interval.order.empty() ? position : order(interval.order).term(static_cast<int>(position));
    all.push_back(index < end ? index : -1);
  }
  return all;
}

template <class Visit>
void GlobalMemory::for_each_element(const View& view, const Bindings& bindings, Visit visit) {
  const Tensor* tensor = &program_.tensor(view.buffer);
  const std::vector<int64_t> rows =
      tensor->repeated ? std::vector<int64_t>(static_cast<size_t>(view.rows.extent))
                       : indices(view, view.rows, tensor->rows, bindings);
  const std::vector<int64_t> cols = indices(view, view.cols, tensor->cols, bindings);

  const bool transposes = tensor->window && tensor->window->transposed;
  Expr top = view.stage * tensor->rows;
  Expr left = 0;
  for (; tensor->window; tensor = &program_.tensor(tensor->window->parent)) {
    top = top + tensor->window->row;
    left = left + tensor->window->col;
  }
  Storage& storage = storage_.at(tensor->name);
  const size_t first = storage.values.index(top.evaluate(bindings), left.evaluate(bindings));
  for (int64_t row = 0; row < view.rows.extent; ++row) {
    for (int64_t col = 0; col < view.cols.extent; ++col) {
      const int64_t down = rows[static_cast<size_t>(row)];
      const int64_t across = cols[static_cast<size_t>(col)];
      if (down < 0 || across < 0) continue;
      const Matrix& stored = storage.values;
      visit(row, col, storage,
            first + (transposes ? stored.index(across, down) : stored.index(down, across)));
    }
  }
}

Matrix GlobalMemory::read(const View& view, const Bindings& bindings) {
  Matrix values(view.rows.extent, view.cols.extent);
  for_each_element(view, bindings, [&](int64_t row, int64_t col, Storage& storage, size_t index) {
    require(storage.written.at(index), "{} is read where it was not written", view.buffer);
    values(row, col) = storage.values.values[index];
  });
  return values;
}

void GlobalMemory::write(const View& view, const Bindings& bindings, const Matrix& values) {
  for_each_element(view, bindings, [&](int64_t row, int64_t col, Storage& storage, size_t index) {
    storage.written.at(index) = true;
    storage.values.values[index] = row < values.rows && col < values.cols ? values(row, col) : 0;
  });
}

void GlobalMemory::write(const std::string& tensor, const Matrix& values, int layer) {
  write(whole(tensor, layer), sizes_, rounded(program_.tensor(tensor).type, values));
}

}  // namespace lora::ir
