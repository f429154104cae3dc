#pragma once

#include <map>
#include <string>

#include "evaluator/evaluator.hpp"
#include "evaluator/files.hpp"

namespace lora::evaluator {

/// The bytes of registers that each operation's kernel spills, by the compiler's report.
using Spills = std::map<std::string, int>;

Spills parse_spills(const std::string& report);

/// A compiled core. Its files are removed with it.
struct Library {
  ScratchFolder folder;
  Spills spills{};

  fs::path path() const { return folder.path() / "core.so"; }
};

struct Compiler {
  std::string nvcc;
  std::string architecture;  ///< Of the card that will run the code, such as "86" or "90a".

  /// Throws a Rejection with the compiler's first error.
  Library compile(const std::string& source, const Deadline& deadline) const;
};

/// The first line of a tool's log that reports an error, or else its last line.
std::string first_error(const fs::path& log);

}  // namespace lora::evaluator
