#pragma once

#include <string>
#include <vector>

#include "ir/program.hpp"

namespace lora::transforms {

/// The variable that says which part of a sum a block takes.
inline constexpr const char* kLayer = "layer";

/// Writes the plainest statements that compute one tile of a graph operation in a kernel.
class TileBuilder {
 public:
  TileBuilder(const ir::Program& program, ir::Kernel& kernel, ir::Interval rows, ir::Interval cols);

  /// Declares a register tile named after `stem`.
  std::string declare(const std::string& stem, ir::Type type = ir::Type::kF32);

  /// Leaves the tile of the operation's result, rounded to its type, in the register tile `to`.
  void compute(const ir::Op& op, const std::string& to);

  /// Computes the tile of every result of `op`, and stores it.
  void compute_and_store(const ir::Op& op);

  const ir::Body& body() const { return body_; }

 private:
  ir::View view(const std::string& tensor) const { return {tensor, rows_, cols_}; }
  /// Each leaves the tile of its result in `to`, which is of f32.
  void compute(const ir::Matmul& matmul, const std::string& to);
  void compute(const ir::Add& add, const std::string& to);
  void compute(const ir::Scaling& scaling, const std::string& to);
  void compute(const ir::Total& total, const std::string& to);

  /// One loop for each length of sum. `sum_of` names each term's accumulator.
  template <class SumOf>
  std::vector<ir::Loop> loops_of(const ir::Matmul& matmul, SumOf sum_of);
  std::string zeroed(const std::string& stem, ir::Type type = ir::Type::kF32);
  void accumulate(ir::Matmul matmul, const ir::Gain& weight, const std::string& to);
  void sum_plainly(const ir::Matmul& matmul, const std::string& to);
  void sum_slices(const ir::Matmul& matmul, const std::string& to);
  void sum_chains(const ir::Matmul& matmul, const std::string& to);
  void load(const ir::View& from, const std::string& to);
  void store(const ir::Matmul& matmul, const std::string& result);
  void add_tensor(const std::string& tensor, const std::string& to);
  void scale(const std::string& to, const std::string& from, const ir::Gain& gain);
  void split(const ir::Split& split);

  const ir::Program& program_;
  ir::Kernel& kernel_;
  ir::Interval rows_, cols_;
  ir::Body body_;
  std::string squares_;  ///< The running estimate, if there is one.
};

}  // namespace lora::transforms
