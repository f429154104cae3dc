#include "codegen/runtime_text.hpp"

#include <runtime_files.hpp>
#include <sstream>

#include "ir/support.hpp"

namespace lora::codegen {

void RuntimeText::include(const std::string& file) {
  constexpr std::string_view kInclude = "#include \"";
  if (!included_.insert(file).second) return;

  std::string text;
  std::istringstream lines(std::string(named(kEmbedded, file, "runtime file").text));
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(kInclude)) {
      const size_t name = line.rfind('/') + 1;
      include(line.substr(name, line.size() - name - 1));
    } else if (line != "#pragma once" && !(line.empty() && text.ends_with("\n\n"))) {
      text += line + '\n';
    }
  }
  out_.verbatim(text);
  out_.blank();
}

}  // namespace lora::codegen
