#include "report/explored_tree.hpp"

namespace lora::report {

using namespace transforms;

namespace {

struct Path {
  std::vector<std::string> steps;
  double speedup;
  bool published;
};

/// `paths` agree in their first `depth` steps, and come best first.
Branch grow(const std::vector<const Path*>& paths, size_t depth) {
  const std::vector<std::string>& first = paths.front()->steps;
  Branch branch{.best = paths.front()->speedup,
                .schedules = static_cast<int>(paths.size()),
                .published = any_of(paths, [](const Path* path) { return path->published; })};
  const auto differs = [&](const Path* path) {
    return depth >= path->steps.size() || path->steps[depth] != first[depth];
  };
  for (; !any_of(paths, differs); ++depth) branch.steps.push_back(first[depth]);
  if (paths.size() == 1) return branch;

  // A schedule that ends here is a child with no step.
  const auto next_of = [&](const Path* path) {
    return depth < path->steps.size() ? path->steps[depth] : "";
  };
  std::map<std::string, std::vector<const Path*>> groups;
  for (const Path* path : paths) groups[next_of(path)].push_back(path);
  for (const Path* path : paths) {
    const std::vector<const Path*>& group = groups[next_of(path)];
    if (group.front() == path)
      branch.children.emplace_back(grow(group, depth)).change = differences(path->steps, first, 2);
  }
  return branch;
}

}  // namespace

Branch Branch::tree_of(const Run& run, const Workload& workload, size_t most) {
  const PlanTrace* published = run.trace.first_plan(workload);
  std::map<std::vector<std::string>, double> distinct;
  for (const auto& [plan, result, seconds] : run.history.candidates) {
    if (plan.workload == workload) distinct[plan.texts()] = result.speedup;
  }
  std::vector<Path> paths;
  paths.reserve(distinct.size());
  for (const auto& [steps, speedup] : distinct)
    paths.push_back({steps, speedup, published != nullptr && steps == published->texts()});
  std::stable_sort(paths.begin(), paths.end(),
                   [](const Path& a, const Path& b) { return a.speedup > b.speedup; });
  std::vector<const Path*> shown;
  for (const Path& path : paths) {
    if (shown.size() < most || path.published) shown.push_back(&path);
  }
  return shown.empty() ? Branch{} : grow(shown, 0);
}

std::string Branch::label() const {
  if (steps.empty()) return "no step";
  return steps.size() == 1 ? steps.front()
                           : fmt::format("{} and {} more", steps.front(), steps.size() - 1);
}

}  // namespace lora::report
