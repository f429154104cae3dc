#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "ir/program.hpp"

namespace lora::ir {

/// FNV-1a, continued from `hash`.
uint64_t stable_hash(std::string_view text, uint64_t hash = 0xcbf29ce484222325);

uint64_t mix(uint64_t hash, uint64_t more);

/// Hashes of a program's text, part by part. They are the same for equal programs, on every machine
/// and in every run.
struct Fingerprint {
  uint64_t declarations = 0;
  std::vector<uint64_t> ops;  ///< On whichever stream each runs.
  uint64_t whole = 0;

  explicit Fingerprint(const Program& program) : Fingerprint(program, {}, nullptr) {}

  /// Prints only what differs from `earlier`, whose fingerprint is `known`.
  Fingerprint(const Program& program, const Program& earlier, const Fingerprint* known);

  /// Follows a change to one operation of `program`, whose hash is now `hash`.
  void replace(const Program& program, size_t op, uint64_t hash);

 private:
  void combine(const Program& program);
};

inline uint64_t canonical_hash(const Program& program) { return Fingerprint(program).whole; }

}  // namespace lora::ir
