#include "transforms/tile_builder.hpp"

#include "ir/library_order.hpp"
#include "ir/speculation.hpp"
#include "transforms/sites.hpp"

namespace lora::transforms {

using namespace ir;
using Function = Compute::Function;

TileBuilder::TileBuilder(const Program& program, Kernel& kernel, Interval rows, Interval cols)
    : program_(program), kernel_(kernel), rows_(std::move(rows)), cols_(std::move(cols)) {}

std::string TileBuilder::declare(const std::string& stem, Type type) {
  return kernel_.registers.emplace_back(RegisterTile{fresh_local(kernel_, stem), type}).name;
}

std::string TileBuilder::zeroed(const std::string& stem, Type type) {
  std::string tile = declare(stem, type);
  body_.emplace_back(Compute{tile, Function::kZero});
  return tile;
}

template <class SumOf>
std::vector<Loop> TileBuilder::loops_of(const Matmul& matmul, SumOf sum_of) {
  // Products of one length share a loop, so that an operand they have in common is read once.
  std::vector<Loop> loops;
  for (const Matmul::Term& term : matmul.terms) {
    const Expr& whole = program_.tensor(term.lhs).cols;
    const Expr length = matmul.parts > 1 ? stretch_of(whole, matmul.parts) : whole;
    auto loop = std::find_if(loops.begin(), loops.end(),
                             [&](const Loop& each) { return each.extent == length; });
    if (loop == loops.end()) {
      const std::string name = fresh_name("k", [&](const std::string& each) {
        const auto has_it = [&](const Loop* built) { return built->name == each; };
        return fresh_local(kernel_, each) != each || find_named(loops, each) != nullptr ||
               any_of(find_all<Loop>(body_), has_it);
      });
      loop = loops.insert(loop, {name, length, {Mma{{}, matmul.precision}}});
    }
    Mma& mma = mma_in(*loop);
    const Expr first = matmul.parts > 1 ? Expr::variable(kLayer) * length : 0;
    const Interval step{first + Expr::variable(loop->name), 1, matmul.parts > 1};
    mma.products.push_back({sum_of(term), {term.lhs, rows_, step}, {term.rhs, step, cols_}});
    if (matmul.precision == Type::kTf32 && is_short_product(program_, term))
      mma.unless_unrounded = term.lhs;
  }
  return loops;
}

/// Adds the terms of one weight to `to`, and multiplies all that it holds by that.
void TileBuilder::accumulate(Matmul matmul, const Gain& weight, const std::string& to) {
  std::erase_if(matmul.terms, [&](const Matmul::Term& term) { return term.weight != weight; });
  for (Loop& loop : loops_of(matmul, [&](const Matmul::Term&) { return to; }))
    body_.emplace_back(std::move(loop));
  if (weight != Gain{}) body_.emplace_back(Compute{to, Function::kScale, {to}, weight});
}

/// Weighted terms come first, so that one weight needs no second accumulator.
void TileBuilder::sum_plainly(const Matmul& matmul, const std::string& to) {
  body_.emplace_back(Compute{to, Function::kZero});
  std::vector<Gain> done{Gain{}};
  for (const Matmul::Term& term : matmul.terms) {
    if (contains(done, term.weight)) continue;
    const std::string sum = done.size() == 1 ? to : zeroed("weighted");
    accumulate(matmul, done.emplace_back(term.weight), sum);
    if (sum != to) body_.emplace_back(Compute{to, Function::kAdd, {to, sum}});
  }
  accumulate(matmul, {}, to);
}

void TileBuilder::sum_slices(const Matmul& matmul, const std::string& to) {
  constexpr std::array kNames{"coarse", "medium", "fine"};
  const auto weight = [&](const Matmul::Term& term) {
    return program_.tensor(term.lhs).slice + program_.tensor(term.rhs).slice;
  };
  std::map<int, std::string> sums;
  for (const Matmul::Term& term : matmul.terms) {
    if (!sums.contains(weight(term)))
      sums[weight(term)] = zeroed(kNames.at(static_cast<size_t>(weight(term))), Type::kI32);
  }
  body_.emplace_back(
      loops_of(matmul, [&](const Matmul::Term& term) { return sums.at(weight(term)); }).front());
  for (auto sum = sums.rbegin(); sum != sums.rend(); ++sum) {
    const Gain one_slice_up{sum->first > 0 ? 1 / kSliceBase : 1};
    body_.emplace_back(sum == sums.rbegin()
                           ? Compute{to, Function::kConvert, {sum->second}, one_slice_up}
                           : Compute{to, Function::kAdd, {to, sum->second}, one_slice_up});
  }
}

void TileBuilder::sum_chains(const Matmul& matmul, const std::string& to) {
  const std::string earlier = declare("earlier_chains");
  kernel_.registers.back().parked = !matmul.repair;
  const Expr several = less(chain_length(matmul.order), ordered_length(matmul.order));
  body_.emplace_back(If{several, {Compute{earlier, Function::kZero}}});
  body_.emplace_back(Compute{to, Function::kZero});
  std::string partial = matmul.estimate ? zeroed("partial") : to;
  Loop loop = loops_of(matmul, [&](const Matmul::Term&) { return partial; }).front();
  if (matmul.estimate) {
    squares_ = declare("squares");
    body_.emplace_back(seed_of(program_, matmul, squares_, rows_, cols_));
    loop.body.emplace_back(Every{loop.name,
                                 matmul.estimate->interval,
                                 {Compute{to, Function::kAdd, {to, partial}},
                                  Compute{partial, Function::kAdd, {to, partial}},
                                  Compute{squares_, Function::kAddSquare, {squares_, partial}},
                                  Compute{partial, Function::kZero}}});
  }
  loop.body.emplace_back(
      Every{loop.name,
            chain_length(matmul.order),
            {Compute{earlier, Function::kAdd, {earlier, to}}, Compute{to, Function::kZero}}});
  body_.emplace_back(std::move(loop));
  body_.emplace_back(If{several, {Compute{to, Function::kAdd, {earlier, to}}}});
}

void TileBuilder::compute(const Matmul& matmul, const std::string& to) {
  if (is_integer(matmul.precision)) {
    sum_slices(matmul, to);
  } else if (!matmul.order.empty()) {
    sum_chains(matmul, to);
  } else {
    sum_plainly(matmul, to);
  }
  if (matmul.gain != Gain{}) scale(to, to, matmul.gain);
  if (matmul.addend) add_tensor(*matmul.addend, to);
  if (matmul.added) {
    const std::string added = declare("added");
    sum_plainly({added, {*matmul.added}}, added);
    body_.emplace_back(Compute{to, Function::kAdd, {to, added}});
  }
}

void TileBuilder::store(const Matmul& matmul, const std::string& result) {
  if (matmul.repair)
    body_.emplace_back(Audit{result, view(matmul.repair->guess), view(matmul.repair->risk)});
  View to = view(matmul.result);
  if (matmul.parts > 1) to.stage = Expr::variable(kLayer);
  body_.emplace_back(Store{to, result});
  if (matmul.repair) body_ = {Select{view(matmul.repair->risk), body_}};
  if (matmul.estimate) {
    const std::string& tensor = matmul.estimate->risk;
    const std::string risks = declare("risks", program_.tensor(tensor).type);
    body_.emplace_back(Compute{risks, Function::kRisk, {result, squares_}, deviation_gain(matmul)});
    body_.emplace_back(Store{view(tensor), risks});
  }
}

void TileBuilder::compute(const Add& add, const std::string& to) {
  load(view(add.lhs), to);
  add_tensor(add.rhs, to);
}

void TileBuilder::compute(const Scaling& scaling, const std::string& to) {
  load(view(scaling.source), to);
  body_.emplace_back(Compute{to, Function::kScale, {to}, scaling.gain});
}

void TileBuilder::compute(const Total& total, const std::string& to) {
  View from = view(total.source);
  load(from, to);
  const std::string next = declare("next_layer");
  for (int layer = 1; layer < program_.tensor(total.source).layers; ++layer) {
    from.stage = layer;
    load(from, next);
    body_.emplace_back(Compute{to, Function::kAdd, {to, next}});
  }
  if (total.addend) add_tensor(*total.addend, to);
}

void TileBuilder::compute(const Op& op, const std::string& to) {
  const bool rounds = named(kernel_.registers, to, "register tile").type != Type::kF32;
  const std::string wide = rounds ? declare(to + "_wide") : to;
  match(
      op.node, [&](const Matmul& node) { compute(node, wide); },
      [&](const Add& node) { compute(node, wide); },
      [&](const Scaling& node) { compute(node, wide); },
      [&](const Total& node) { compute(node, wide); },
      [&](const auto&) { refuse("{} is not arithmetic", op.name); });
  if (rounds) body_.emplace_back(Compute{to, Function::kConvert, {wide}});
}

void TileBuilder::load(const View& from, const std::string& to) {
  const Type type = program_.tensor(from.buffer).type;
  const std::string loaded = type == Type::kF32 ? to : declare(from.buffer, type);
  body_.emplace_back(Load{loaded, from});
  if (loaded != to) body_.emplace_back(Compute{to, Function::kConvert, {loaded}});
}

void TileBuilder::add_tensor(const std::string& tensor, const std::string& to) {
  const std::string loaded = declare(tensor, program_.tensor(tensor).type);
  body_.emplace_back(Load{loaded, view(tensor)});
  body_.emplace_back(Compute{to, Function::kAdd, {to, loaded}});
}

void TileBuilder::scale(const std::string& to, const std::string& from, const Gain& gain) {
  if (gain.by_lines) {
    body_.emplace_back(Rescale{to, from, rows_, cols_, gain});
  } else {
    body_.emplace_back(Compute{to, Function::kConvert, {from}, gain});
  }
}

void TileBuilder::split(const Split& split) {
  using enum Split::Part;
  const Type type = program_.tensor(split.pieces.front().tensor).type;
  const auto make = [&](const char* stem, Type of, Function function,
                        std::vector<std::string> operands, Gain gain = {}) {
    std::string tile = declare(stem, of);
    body_.emplace_back(Compute{tile, function, std::move(operands), std::move(gain)});
    return tile;
  };
  std::map<Split::Part, std::string> tiles{
      {kWhole, declare(split.source, program_.tensor(split.source).type)}};
  body_.emplace_back(Load{tiles[kWhole], source_view(program_, split, rows_, cols_)});
  const std::string value = split.gain != Gain{} ? declare("scaled") : tiles[kWhole];
  if (split.gain != Gain{}) scale(value, tiles[kWhole], split.gain);
  const auto has = [&](Split::Part part) {
    return any_of(split.pieces, [&](const Split::Piece& each) { return each.part == part; });
  };
  tiles[kHead] = make("head", type, Function::kConvert, {value});
  if (is_integer(type)) {
    const std::string rest =
        make("rest", Type::kF32, Function::kSubtract, {value, tiles[kHead]}, {kSliceBase});
    tiles[kMiddle] = make("middle", type, Function::kConvert, {rest});
    tiles[kTail] = make("tail", type, Function::kSubtract, {rest, tiles[kMiddle]}, {kSliceBase});
  } else if (has(kTail)) {
    tiles[kTail] =
        make("tail", type, Function::kSubtract, {value, tiles[kHead]}, split.tail_gain());
  } else if (has(kRest)) {
    tiles[kCoarse] = make("coarse", Type::kI8, Function::kConvert, {value});
    tiles[kRest] = make("rest", Type::kI8, Function::kSubtract, {value, tiles[kHead]},
                        {kSliceBase * kHalvesPerUnit});
  }
  for (const auto& [tensor, part] : split.pieces)
    body_.emplace_back(Store{view(tensor), tiles.at(part)});
}

void TileBuilder::compute_and_store(const Op& op) {
  if (const auto* node = std::get_if<Split>(&op.node)) return split(*node);
  const Tensor& tensor = program_.tensor(writes(op).front());
  const std::string result = declare(tensor.name, tensor.type);
  if (const auto* node = std::get_if<Transpose>(&op.node)) {
    body_.emplace_back(Load{result, transposed(view(node->source)), 1, true});
  } else {
    compute(op, result);
  }
  if (const auto* node = std::get_if<Matmul>(&op.node)) return store(*node, result);
  body_.emplace_back(Store{view(tensor.name), result});
}

}  // namespace lora::transforms
