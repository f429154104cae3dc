#include "cli/operator_options.hpp"

#include <boost/algorithm/string/trim.hpp>

namespace lora::cli {

using namespace transforms;

namespace {

std::string text_or(const po::variables_map& values, const char* option, std::string_view usual) {
  return values.count(option) > 0 ? values[option].as<std::string>() : std::string(usual);
}

std::string expression_from(const po::variables_map& values) {
  require(values.count("expr") == 0 || values.count("layout") == 0,
          "--expr takes the place of --layout");
  const std::string name = text_or(values, "layout", kLayouts.front().name);
  const Layout* layout = find_named(kLayouts, name);
  require(layout != nullptr, "--layout is course or linear, not '{}'", name);
  return text_or(values, "expr", layout->expression);
}

Problem::Sizes fixed_sizes(const po::variables_map& values) {
  Problem::Sizes sizes;
  const auto fix = [&](const std::string& name, double size) {
    require(sizes.emplace(name, size).second, "the size {} is given twice", name);
  };
  if (values.count("shape") > 0) {
    const auto shape = values["shape"].as<std::string>();
    const size_t cross = shape.find_first_of("xX");
    require(cross != std::string::npos, "--shape reads like 14336x4096, not '{}'", shape);
    fix("out", parse_number(shape.substr(0, cross), "--shape reads", "14336x4096"));
    fix("in", parse_number(shape.substr(cross + 1), "--shape reads", "14336x4096"));
  }
  if (values.count("rank") > 0)
    fix("rank", parse_number(values["rank"].as<std::string>(), "--rank reads", "16"));
  for (const std::string& pair : values.count("size") > 0 ? values["size"].as<Words>() : Words{}) {
    const size_t equals = pair.find('=');
    require(equals != std::string::npos, "--size reads like rank2=8, not '{}'", pair);
    fix(boost::trim_copy(pair.substr(0, equals)),
        parse_number(pair.substr(equals + 1), "--size reads", "rank2=8"));
  }
  if (values.count("expr") == 0)
    sizes.insert(Problem::course()->fixed().begin(), Problem::course()->fixed().end());
  return sizes;
}

}  // namespace

po::options_description operator_options() {
  po::options_description options("The operator; by default the course's");
  const auto text = [](const char* name) { return po::value<std::string>()->value_name(name); };
  // clang-format off
  options.add_options()
      ("layout", text("NAME"), "course, the default; or linear, as in nn.Linear")
      ("expr", text("TEXT"), "in place of a layout, such as \"x[tokens,in] @ W[out,in].T + b[out]\"")
      ("dtype", text("NAME"), "float32, the default; or bfloat16 or float16")
      ("shape", text("OUTxIN"), "fixes the sizes out and in")
      ("rank", text("R"), "fixes the size rank; in a layout, by default 16")
      ("size", po::value<Words>()->value_name("NAME=N"), "fixes any other; may be repeated")
      ("tokens", text("MIN..MAX"), "the counts that the file serves; by default 1..8192")
      ("sizes", text("MIN..MAX"), "with no --shape, the square sizes that the course's layout serves; by default 3584..4608");
  // clang-format on
  return options;
}

Described operator_from(const po::variables_map& values) {
  const std::string expression = expression_from(values);
  const Problem::Sizes fixed = fixed_sizes(values);
  require(expression != kLayouts.back().expression || fixed.size() > 1,
          "the linear layout needs --shape OUTxIN");
  const Problem* problem =
      Problem::of(expression, text_or(values, "dtype", kDtypes.front().name), fixed);
  if (problem->is_square()) {
    require(values.count("tokens") == 0, "--tokens needs --shape; square matrices take --sizes");
    return {problem, values.count("sizes") > 0
                         ? parse_sizes(values["sizes"].as<std::string>(), *problem)
                         : SizeRange{}};
  }
  require(values.count("sizes") == 0,
          "--sizes is for square matrices; this operator takes --tokens");
  const bool counts = contains(problem->expression().sizes(), ir::Expression::kTokens);
  require(counts || values.count("tokens") == 0, "the expression has no size named tokens");
  return {problem, parse_sizes(text_or(values, "tokens", counts ? "1..8192" : "1"), *problem)};
}

}  // namespace lora::cli
