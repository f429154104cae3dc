#include "report/difference.hpp"

#include <boost/algorithm/string.hpp>

namespace lora::report {
namespace {

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  boost::split(lines, text, [](char each) { return each == '\n'; });
  return lines;
}

}  // namespace

std::vector<std::string> difference(const std::string& before, const std::string& after) {
  const std::vector<std::string> old = lines_of(before);
  const std::vector<std::string> now = lines_of(after);
  // How many lines the rests of the two have in common.
  std::vector common(old.size() + 1, std::vector<int>(now.size() + 1));
  for (size_t i = old.size(); i-- > 0;) {
    for (size_t j = now.size(); j-- > 0;)
      common[i][j] = old[i] == now[j] ? common[i + 1][j + 1] + 1
                                      : std::max(common[i + 1][j], common[i][j + 1]);
  }
  std::vector<std::string> changes;
  for (size_t i = 0, j = 0; i < old.size() || j < now.size();) {
    if (i < old.size() && j < now.size() && old[i] == now[j]) {
      ++i;
      ++j;
    } else if (j == now.size() || (i < old.size() && common[i + 1][j] >= common[i][j + 1])) {
      changes.push_back("- " + old[i++]);
    } else {
      changes.push_back("+ " + now[j++]);
    }
  }
  return changes;
}

}  // namespace lora::report
