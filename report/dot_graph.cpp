#include "ir/text_writer.hpp"
#include "report/explored_tree.hpp"
#include "report/pages.hpp"

namespace lora::report {
namespace {

/// An action's text has only names, digits and punctuation that needs no escape.
void draw(TextWriter& out, const Branch& branch, int parent, int& nodes) {
  const int node = nodes++;
  const std::string_view style = branch.published ? R"(, color="#c2410c", penwidth=3)" : "";
  out.line(R"(n{} [label="{}"{}];)", node,
           branch.best > 0 ? fmt::format("{:.2f}x", branch.best) : "rejected", style);
  out.line(R"(n{} -> n{} [label="{}"{}];)", parent, node, branch.label(), style);
  for (const Branch& child : branch.children) draw(out, child, node, nodes);
}

}  // namespace

std::string dot_graph(const Run& run) {
  TextWriter out;
  out.line("digraph search {{");
  out.indented([&] {
    out.line("rankdir=LR; node [shape=box, style=rounded]; edge [fontsize=10];");
    int nodes = 0;
    for (const transforms::Workload& workload : run.trace.workloads()) {
      const Branch tree = Branch::tree_of(run, workload);
      if (tree.schedules == 0) continue;
      const int root = nodes++;
      out.line(R"(n{} [label="{}"];)", root, workload.name());
      draw(out, tree, root, nodes);
    }
  });
  out.line("}}");
  return out.text();
}

}  // namespace lora::report
