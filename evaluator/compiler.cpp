#include "evaluator/compiler.hpp"

#include <regex>
#include <sstream>

#include "evaluator/process.hpp"

namespace lora::evaluator {
namespace {

constexpr Seconds kTimeLimit{120};

}  // namespace

Spills parse_spills(const std::string& report) {
  // A mangled name has each part after its length.
  static const std::regex entry(
      R"(properties for _ZN\w*?(\d+)(kernel_\w+)\n[^\n]* (\d+) bytes spill stores)");
  Spills spills;
  for (auto found = std::sregex_iterator(report.begin(), report.end(), entry);
       found != std::sregex_iterator(); ++found) {
    const std::string function = found->str(2).substr(0, std::stoul(found->str(1)));
    spills[function.substr(function.find('_') + 1)] = std::stoi(found->str(3));
  }
  return spills;
}

Library Compiler::compile(const std::string& source, const Deadline& deadline) const {
  Library library;
  const fs::path& folder = library.folder.path();
  const fs::path log = folder / "nvcc.log";
  write_atomically(folder / "core.cu", source);
  // The worker is being timed, so it comes first. Unique symbols would pin the library in the
  // worker, and a second CUDA runtime would cost it memory.
  Process process({"nice", "env", "TMPDIR=" + folder.string(), nvcc, "-std=c++17", "-O3", "-shared",
                   "-cudart=shared", "-Xptxas=-v",
                   fmt::format("-gencode=arch=compute_{0},code=sm_{0}", architecture),
                   "-Xcompiler=-fPIC,-fno-gnu-unique", folder / "core.cu", "-o", library.path()},
                  log);
  const Deadline limit = deadline.within(kTimeLimit);
  if (const auto failure = process.finish(limit)) {
    if (limit.passed()) throw Rejection{Rejection::Kind::kTimeout, "nvcc " + *failure};
    throw Rejection{Rejection::Kind::kCompile,
                    fmt::format("nvcc {}: {}", *failure, first_error(log))};
  }
  library.spills = parse_spills(read_file(log));
  return library;
}

std::string first_error(const fs::path& log) {
  std::istringstream lines(read_file(log));
  std::string last;
  for (std::string line; std::getline(lines, line);) {
    if (line.find("error:") != std::string::npos || line.find("error   :") != std::string::npos)
      return line;
    if (!line.empty()) last = line;
  }
  return last;
}

}  // namespace lora::evaluator
