#pragma once

#include <set>
#include <string>

#include "ir/text_writer.hpp"

namespace lora::codegen {

/// Pastes files of `codegen/runtime` into generated code: each once, after those that it includes.
class RuntimeText {
 public:
  explicit RuntimeText(TextWriter& out) : out_(out) {}

  void include(const std::string& file);

 private:
  TextWriter& out_;
  std::set<std::string> included_;
};

}  // namespace lora::codegen
