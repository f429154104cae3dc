#pragma once

#include <map>
#include <string>

#include "ir/library_order.hpp"
#include "ir/matrix.hpp"
#include "ir/program.hpp"

namespace lora::ir {

/// A scalar is a matrix of one element.
using Inputs = std::map<std::string, Matrix>;

/// The interpreter's tensors. Refuses an access out of bounds and a read of what was not written.
class GlobalMemory {
 public:
  /// Holds `inputs`. The library is taken to sum an input's product as one chain, unless `orders`
  /// has it.
  GlobalMemory(const Program& program, const Inputs& inputs, Orders orders);

  const Bindings& sizes() const { return sizes_; }
  const Order& order(const std::string& input) const { return orders_.at(input); }
  float factor(const Gain& gain) const;

  /// `values` times the gain, where they lie at `top` and `left` of their tensor.
  Matrix gained(Matrix values, const Gain& gain, int64_t top = 0, int64_t left = 0) const;

  View whole(const std::string& tensor, int layer = 0) const;

  /// `bindings` holds the sizes and every other variable of the view.
  Matrix read(const View& view, const Bindings& bindings);
  void write(const View& view, const Bindings& bindings, const Matrix& values);

  Matrix read(const std::string& tensor, int layer = 0) {
    return read(whole(tensor, layer), sizes_);
  }

  /// Fills a layer of the tensor: `values` is rounded, and cropped or extended with zeros.
  void write(const std::string& tensor, const Matrix& values, int layer = 0);

 private:
  struct Storage {
    Matrix values;
    std::vector<bool> written;
  };

  /// The indices that `interval` names along an axis of `size`; -1 for those that are clipped.
  std::vector<int64_t> indices(const View& view, const Interval& interval, const Expr& size,
                               const Bindings& bindings) const;

  /// Calls `visit(row, col, storage, index)` for each element of the view that is not clipped.
  template <class Visit>
  void for_each_element(const View& view, const Bindings& bindings, Visit visit);

  const Program& program_;
  Orders orders_;
  Bindings sizes_;
  std::map<std::string, float> scalars_, scales_;
  std::map<std::string, std::vector<float>> line_scales_;
  std::map<std::string, Storage> storage_;
};

}  // namespace lora::ir
