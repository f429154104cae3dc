#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ir/program.hpp"

namespace lora::ir {

/// Which operations need which others' results. Operations are positions in `Program::ops`.
class Dataflow {
 public:
  explicit Dataflow(const Program& program);

  /// The operations whose results `op` reads, in program order.
  std::vector<size_t> producers(size_t op) const;

  /// `op` and all that must finish before it, in program order.
  std::vector<size_t> cone(size_t op) const;

 private:
  struct Graph;
  std::shared_ptr<const Graph> graph_;
};

/// Whether it runs on the second stream.
inline bool is_aside(const Op& op) { return op.stream != 0; }
bool uses_two_streams(const Program& program);

/// In bytes.
double footprint(const Program& program, const std::vector<std::string>& tensors,
                 const Bindings& sizes);

/// Whether `inner` is `outer`, or a window that lies in it.
bool lies_in(const Program& program, const std::string& inner, const std::string& outer);

size_t position(const Program& program, const Op& op);

bool has_one_reader(const Program& program, const std::string& tensor);

/// The operation that computes `tensor`, if it is not yet lowered and one operation alone reads
/// the tensor. A rewrite of that reader may absorb it.
const Op* absorbable_producer(const Program& program, const std::string& tensor);

/// Expands `tensor` in terms of the inputs. Empty if a kernel or a split is in the way.
std::optional<Formula> formula_of(const Program& program, const std::string& tensor);

/// Drops the operations and tensors that the output does not need.
void remove_dead_code(Program& program);

}  // namespace lora::ir
