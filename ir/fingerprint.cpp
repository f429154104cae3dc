#include "ir/fingerprint.hpp"

#include "ir/dataflow.hpp"
#include "ir/printer.hpp"
#include "ir/support.hpp"

namespace lora::ir {

uint64_t stable_hash(std::string_view text, uint64_t hash) {
  for (const char byte : text) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
  return hash;
}

uint64_t mix(uint64_t hash, uint64_t more) {
  hash = (hash * 0x100000001b3 ^ more) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 32;
}

Fingerprint::Fingerprint(const Program& program, const Program& earlier, const Fingerprint* known) {
  const bool same =
      known != nullptr && program.tensors == earlier.tensors && program.guard == earlier.guard;
  declarations = same ? known->declarations
                      : stable_hash(to_text({program.tensors,
                                             program.inputs,
                                             program.output,
                                             {},
                                             program.guard,
                                             program.scalars,
                                             program.ranges}));
  for (const Op& op : program.ops) {
    ops.push_back(known != nullptr && has_kernel(earlier, op)
                      ? known->ops[position(earlier, earlier.op(op.name))]
                      : stable_hash(to_text(op, /*with_stream=*/false)));
  }
  combine(program);
}

void Fingerprint::replace(const Program& program, size_t op, uint64_t hash) {
  ops.at(op) = hash;
  combine(program);
}

void Fingerprint::combine(const Program& program) {
  whole = declarations;
  for (size_t op = 0; op < ops.size(); ++op)
    whole = mix(whole, ops[op] + static_cast<uint64_t>(program.ops[op].stream));
}

}  // namespace lora::ir
