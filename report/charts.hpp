// Drawings, as inline SVG. Their classes are styled in report.css.
#pragma once

#include "report/explored_tree.hpp"

namespace lora::report {

/// Each candidate of the workload, and the best so far.
std::string progress_chart(const evaluator::History& history, const transforms::Workload& workload);

std::string size_chart(const std::vector<transforms::SizeTiming>& timings);

std::string tree_chart(const Branch& tree);

/// `text`, as the content of an element or an attribute.
std::string escaped(const std::string& text);

}  // namespace lora::report
