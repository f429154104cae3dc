#include "ir/global_memory.hpp"

#include "ir/support.hpp"

namespace lora::ir {

GlobalMemory::GlobalMemory(const Program& program, Bindings sizes)
    : program_(program), sizes_(std::move(sizes)) {
  for (const Tensor& tensor : program.tensors) {
    if (tensor.window) continue;
    const Matrix values(tensor.rows.evaluate(sizes_), tensor.cols.evaluate(sizes_));
    storage_[tensor.name] = {values, std::vector<bool>(values.values.size())};
  }
}

View GlobalMemory::whole(const std::string& tensor) const {
  const auto all = [&](const Expr& size) {
    return Interval{0, static_cast<int>(size.evaluate(sizes_))};
  };
  return {tensor, all(program_.tensor(tensor).rows), all(program_.tensor(tensor).cols)};
}

template <class Visit>
void GlobalMemory::for_each_element(const View& view, const Bindings& bindings, Visit visit) {
  const auto inside = [&](const Interval& interval, const Expr& size) {
    const int64_t start = interval.start.evaluate(bindings);
    const int64_t room = size.evaluate(sizes_) - start;
    require(start >= 0 && (interval.clipped || interval.extent <= room),
            "{} +: {} is out of the bounds of {}", start, interval.extent, view.buffer);
    return std::min<int64_t>(interval.extent, room);
  };
  const Tensor* tensor = &program_.tensor(view.buffer);
  const int64_t rows = inside(view.rows, tensor->rows);
  const int64_t cols = inside(view.cols, tensor->cols);

  Expr top = view.rows.start;
  Expr left = view.cols.start;
  for (; tensor->window; tensor = &program_.tensor(tensor->window->parent)) {
    top = top + tensor->window->row;
    left = left + tensor->window->col;
  }
  Storage& storage = storage_.at(tensor->name);
  const size_t first = storage.values.index(top.evaluate(bindings), left.evaluate(bindings));
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t col = 0; col < cols; ++col) {
      visit(row, col, storage, first + storage.values.index(row, col));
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

void GlobalMemory::write(const std::string& tensor, const Matrix& values) {
  write(whole(tensor), sizes_, values);
}

}  // namespace lora::ir
