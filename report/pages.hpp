// A run, for people. No text of the run's files becomes markup.
#pragma once

#include "report/run.hpp"

namespace lora::report {

inline constexpr const char* kPageFile = "report.html";

/// One page that needs no other file, no script and no network.
std::string html_page(const Run& run);

/// A short account in Markdown.
std::string summary(const Run& run);

/// Every measured schedule as a tree for Graphviz, with the published paths marked.
std::string dot_graph(const Run& run);

}  // namespace lora::report
