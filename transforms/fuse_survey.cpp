#include "transforms/fuse_survey.hpp"

#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;

namespace {

constexpr int kLeastStretch = 32;

bool is_large_input(const Program& program, const std::string& name) {
  const Tensor& tensor = program.tensor(name);
  return contains(program.inputs, name) && !tensor.rows.constant() && !tensor.cols.constant();
}

/// How many of a line's values one tile has.
int values_in_tile(const Program& program, const Kernel& kernel, const std::string& input) {
  return (has_lines_down(program, input) ? kernel.rows : kernel.cols).extent;
}

bool is_surveyed(const Program& program, const std::string& input) {
  return any_of(program.ops, [&](const Op& op) {
    return any_of(surveys_of(op),
                  [&](const Survey* survey) { return survey->from.buffer == input; });
  });
}

}  // namespace

const About FuseSurvey::about{
    .name = "fuse_survey",
    .parameters = {"kernel", "input"},
    .site = 2,
    .summary = "Gathers what the guard needs of an input while it is loaded.",
    .needs = "A guarded program, and a kernel with no long sum that loads a large input.",
    .appeal = 0.85,
};

std::vector<FuseSurvey> FuseSurvey::candidates(const Program& program) {
  std::vector<FuseSurvey> found;
  if (!program.guard || has_fit(program, Fit::kEachLine)) return found;
  for_each_kernel(program, [&](const std::string& name, const Kernel& each) {
    for (const Load* load : find_all<Load>(each.body)) {
      const std::string& tensor = load->from.buffer;
      if (is_large_input(program, tensor) && !is_surveyed(program, tensor) &&
          values_in_tile(program, each, tensor) >= kLeastStretch)
        found.push_back({name, tensor});
    }
  });
  return found;
}

void FuseSurvey::apply(Program& program) const {
  Kernel& target = kernel_named(program, kernel);
  require(program.guard.has_value(), "the program has no guard");
  require(!has_fit(program, Fit::kEachLine), "the scales of lines come from the survey");
  require(is_large_input(program, input), "{} is not an input of symbolic size", input);
  require(!is_surveyed(program, input), "{} is already surveyed", input);
  require(!has_long_sum(program, program.op(kernel)), "{} would end after the verdict is due",
          kernel);
  for (const Load* load : find_all<Load>(target.body)) {
    if (load->from.buffer != input) continue;
    const int stretch = values_in_tile(program, target, input);
    require(stretch >= kLeastStretch,
            "a tile has {} of a line's values; fewer than {} make too large a digest", stretch,
            kLeastStretch);
    replace(target.body, *load,
            {*load, Survey{load->to, load->from, has_lines_down(program, input)}});
    return;
  }
  refuse("{} does not load {}", kernel, input);
}

}  // namespace lora::transforms
