#pragma once

#include <map>
#include <string>

#include "ir/matrix.hpp"
#include "ir/program.hpp"

namespace lora::ir {

/// The interpreter's tensors. Refuses an access out of bounds and a read of what was not written.
class GlobalMemory {
 public:
  GlobalMemory(const Program& program, Bindings sizes);

  const Bindings& sizes() const { return sizes_; }

  /// `bindings` holds the sizes and every other variable of the view.
  Matrix read(const View& view, const Bindings& bindings);
  void write(const View& view, const Bindings& bindings, const Matrix& values);

  Matrix read(const std::string& tensor) { return read(whole(tensor), sizes_); }

  /// Fills the tensor: `values` is cropped to it, or extended with zeros.
  void write(const std::string& tensor, const Matrix& values);

 private:
  struct Storage {
    Matrix values;
    std::vector<bool> written;
  };

  View whole(const std::string& tensor) const;

  /// Calls `visit(row, col, storage, index)` for each element of the view that is not clipped.
  template <class Visit>
  void for_each_element(const View& view, const Bindings& bindings, Visit visit);

  const Program& program_;
  Bindings sizes_;
  std::map<std::string, Storage> storage_;
};

}  // namespace lora::ir
