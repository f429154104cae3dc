#include "transforms/description.hpp"

#include "transforms/json.hpp"

namespace lora::transforms {

using ir::Expression;

namespace {

constexpr int kVersion = 1;
constexpr std::array kKindNames{"input", "transpose", "contiguous", "product", "sum", "scaling"};

}  // namespace

std::string description_of(const Problem& problem, SizeRange sizes) {
  const Expression& expression = problem.expression();
  Json json = header_of("operator", kVersion);
  json.update({{"operator", to_json(problem)}, {"sizes", to_json(sizes)}});
  for (const Expression::Input& input : expression.inputs) {
    json["inputs"].push_back({{"name", input.name},
                              {"shape", input.shape},
                              {"batched", expression.is_batched(input)},
                              {"fan_in", input.fan_in ? Json(*input.fan_in) : Json()}});
  }
  for (const Expression::Step& step : expression.steps) {
    const Expression::Input* input = find_named(expression.inputs, step.input);
    json["steps"].push_back(
        {{"kind", kKindNames.at(static_cast<size_t>(step.kind))},
         {"operands", step.operands},
         {"input", input != nullptr ? Json(input - expression.inputs.data()) : Json()},
         {"constant", step.constant}});
  }
  json["shape"] = expression.shape();
  return json.dump();
}

Described read_description(std::string_view file) {
  const size_t first = file.find(R"({"format":"lora-mcts-operator")");
  if (first == std::string_view::npos) return {Problem::course(), {}};
  const Json json =
      parse_header(file.substr(first, file.find('\n', first) - first), "operator", kVersion);
  const Problem* problem = problem_field(json);
  return {problem, sizes_field(json, *problem)};
}

}  // namespace lora::transforms
