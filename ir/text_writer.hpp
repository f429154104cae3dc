#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <string>
#include <utility>

namespace lora {

/// Text from a file or a tool, without the control characters that a terminal would obey.
inline std::string printable(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](unsigned char each) { return each < ' ' || each == 127; }, ' ');
  return text;
}

/// Builds indented text a line at a time.
class TextWriter {
 public:
  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    text_.append(indent_, ' ');
    fmt::format_to(std::back_inserter(text_), format, std::forward<Args>(args)...);
    text_ += '\n';
  }

  template <class Write>
  void indented(Write write) {
    indent_ += 2;
    write();
    indent_ -= 2;
  }

  void verbatim(std::string_view text) { text_ += text; }
  void blank() { text_ += '\n'; }
  const std::string& text() const { return text_; }

 private:
  std::string text_;
  size_t indent_ = 0;
};

}  // namespace lora
