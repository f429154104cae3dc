#include <deque>

#include "ir/interpreter.hpp"
#include "ir/speculation.hpp"
#include "ir/support.hpp"

namespace lora::ir {
namespace {

/// One stage of a shared tile, and how far its last copy has got.
struct Stage {
  enum class State { kUnwritten, kInFlight, kLanded, kVisible, kBeingRead };

  State state = State::kUnwritten;
  Matrix values;
};
using State = Stage::State;

/// What one block holds while it runs.
struct Block {
  std::map<std::string, Matrix> registers;
  std::map<std::pair<std::string, int64_t>, Stage> shared;
  std::vector<Stage*> uncommitted;
  std::deque<std::vector<Stage*>> committed;
  std::deque<std::vector<Stage*>> produced;  ///< Not yet consumed.
  int64_t consumed = 0;
};

float evaluate(Compute::Function function, float a, float b, float gain) {
  switch (function) {
    case Compute::Function::kZero: return 0;
    case Compute::Function::kScale:
    case Compute::Function::kConvert: return a * gain;
    case Compute::Function::kAdd: return (a + b) * gain;
    case Compute::Function::kSubtract: return (a - b) * gain;
    case Compute::Function::kAddSquare: return (a + b * b) * gain;
    case Compute::Function::kRisk: return risk(a, std::sqrt(b) * gain);
  }
  throw std::logic_error("unknown function");
}

class KernelInterpreter {
 public:
  KernelInterpreter(const Kernel& kernel, GlobalMemory& memory)
      : kernel_(kernel), memory_(memory), bindings_(memory.sizes()) {}

  void run(const Body& body) {
    for (const Statement& statement : body) match(statement, [&](const auto& node) { run(node); });
  }

 private:
  const Matrix& registers(const std::string& name) const {
    require(block_.registers.contains(name), "{} is read before it is written", name);
    return block_.registers.at(name);
  }

  Stage& stage_of(const View& view) {
    const int64_t stage = view.stage.evaluate(bindings_);
    require(stage >= 0 && stage < named(kernel_.shared, view.buffer, "shared tile").stages,
            "stage {} is out of the bounds of {}", stage, view.buffer);
    return block_.shared[{view.buffer, stage}];
  }

  Matrix read(const View& view) {
    if (!kernel_.is_shared(view)) return memory_.read(view, bindings_);
    Stage& stage = stage_of(view);
    require(stage.state != State::kUnwritten, "{} is read before it is written", view.buffer);
    require(stage.state != State::kInFlight, "{} is read before its copy is waited for",
            view.buffer);
    require(stage.state != State::kLanded, "{} is read with no barrier after its copy",
            view.buffer);
    stage.state = State::kBeingRead;

    const int64_t top = view.rows.start.evaluate(bindings_);
    const int64_t left = view.cols.start.evaluate(bindings_);
    Matrix values(view.rows.extent, view.cols.extent);
    require(top + values.rows <= stage.values.rows && left + values.cols <= stage.values.cols,
            "a read is out of the bounds of {}", view.buffer);
    for (int64_t row = 0; row < values.rows; ++row) {
      for (int64_t col = 0; col < values.cols; ++col) {
        values(row, col) = stage.values(top + row, left + col);
      }
    }
    return values;
  }

  void run(const Load& load) {
    block_.registers[load.to] = load.transposes ? transposed(read(load.from)) : read(load.from);
  }

  void run(const Store& store) {
    const Matrix& values = registers(store.from);
    memory_.write(store.to, bindings_,
                  selection_ ? selection_->merge(values, read(store.to)) : values);
  }

  // The guard is not interpreted.
  void run(const Survey& survey) { registers(survey.tile); }

  void run(const Seed& seed) { block_.registers[seed.to] = evaluate(seed, memory_, bindings_); }

  void run(const Rescale& rescale) {
    block_.registers[rescale.to] = memory_.gained(registers(rescale.from), rescale.gain,
                                                  rescale.rows.start.evaluate(bindings_),
                                                  rescale.cols.start.evaluate(bindings_));
  }

  void run(const Audit& audit) {
    selection_.value().audit(registers(audit.tile), read(audit.guess));
  }

  void run(const Select& select) {
    selection_ = Selection{read(select.risk), select.risk.rows.start.evaluate(bindings_),
                           select.risk.cols.start.evaluate(bindings_)};
    run(select.body);
    selection_.reset();
  }

  void run(const Every& every) {
    if ((bindings_.at(every.loop) + 1) % every.period.evaluate(bindings_) == 0) run(every.body);
  }

  void run(const Copy& copy) {
    Stage& stage = stage_of(copy.to);
    require(stage.state == State::kUnwritten || stage.state == State::kVisible,
            "{} is overwritten with no barrier after its last use", copy.to.buffer);
    stage = {copy.kind == Copy::Kind::kPlain ? State::kLanded : State::kInFlight, read(copy.from)};
    if (copy.kind == Copy::Kind::kAsync) block_.uncommitted.push_back(&stage);
    if (copy.kind == Copy::Kind::kBulk) block_.produced.back().push_back(&stage);
  }

  void run(const Compute& compute) {
    Matrix result(kernel_.rows.extent, kernel_.cols.extent);
    if (!compute.operands.empty()) {
      const Matrix& first = registers(compute.operands.front());
      const Matrix& last = registers(compute.operands.back());
      const float gain = memory_.factor(compute.gain);
      std::transform(first.values.begin(), first.values.end(), last.values.begin(),
                     result.values.begin(),
                     [&](float a, float b) { return evaluate(compute.function, a, b, gain); });
    }
    const Type type = named(kernel_.registers, compute.to, "register tile").type;
    block_.registers[compute.to] = rounded(type, std::move(result));
  }

  void run(const Mma& mma) {
    const bool rounds = mma.unless_unrounded.empty() || memory_.order(mma.unless_unrounded).rounds;
    const Type precision = rounds ? mma.precision : Type::kF32;
    const Instruction& instruction = rounds ? *mma.instruction : *kFma;
    std::vector<std::pair<Matrix, Matrix>> operands;
    for (const auto& [to, lhs, rhs] : mma.products) {
      registers(to);
      operands.emplace_back(rounded(precision, read(lhs)), rounded(precision, read(rhs)));
    }
    Matrix& total = block_.registers[mma.products.front().to];
    const Matrix before =
        mma.apart ? std::exchange(total, Matrix(total.rows, total.cols)) : Matrix();
    for (int k = 0; k < mma.depth(); k += instruction.k) {
      for (size_t index = 0; index < operands.size(); ++index) {
        const auto& [lhs, rhs] = operands[index];
        accumulate(instruction, block_.registers[mma.products[index].to], lhs, rhs, k);
      }
    }
    for (size_t i = 0; i < before.values.size(); ++i) total.values[i] += before.values[i];
  }

  void run(const Let& let) { bindings_[let.name] = let.value.evaluate(bindings_); }

  void run(const Barrier& /*barrier*/) {
    for (auto& [key, stage] : block_.shared) {
      if (stage.state == State::kLanded || stage.state == State::kBeingRead) {
        stage.state = State::kVisible;
      }
    }
  }

  void run(const Commit& /*commit*/) {
    block_.committed.push_back(std::exchange(block_.uncommitted, {}));
  }

  void run(const Wait& wait) {
    for (; std::ssize(block_.committed) > wait.pending; block_.committed.pop_front()) {
      for (Stage* stage : block_.committed.front()) stage->state = State::kLanded;
    }
  }

  void run(const If& branch) {
    if (branch.condition.evaluate(bindings_) != 0) run(branch.body);
  }

  // The producer's turn and the consumers' alternate. That is one of the orders that the ring
  // allows.
  void run(const Produce& produce) {
    require(std::ssize(block_.produced) < kernel_.ring,
            "the producer waits for a stage that is never freed");
    bindings_[kSlot] = (block_.consumed + std::ssize(block_.produced)) % kernel_.ring;
    block_.produced.emplace_back();
    run(produce.body);
  }

  void run(const Consume& consume) {
    require(!block_.produced.empty(), "the consumers wait for a stage that is never filled");
    bindings_[kSlot] = block_.consumed++ % kernel_.ring;
    for (Stage* stage : block_.produced.front()) stage->state = State::kVisible;
    run(consume.body);
    for (Stage* stage : block_.produced.front()) stage->state = State::kUnwritten;
    block_.produced.pop_front();
  }

  void run(const Loop& loop) {
    const int64_t extent = loop.extent.evaluate(bindings_);
    for (int64_t index = 0; index < extent; ++index) {
      if (loop.binding == Loop::Binding::kBlockX || loop.binding == Loop::Binding::kBlockY) {
        block_ = {};
        partners_.clear();
      }
      bindings_[loop.name] = index;
      const bool is_partner = loop.binding == Loop::Binding::kCluster && index > 0;
      if (is_partner) std::swap(block_, partners_[index]);
      run(loop.body);
      if (is_partner) std::swap(block_, partners_[index]);
    }
  }

  const Kernel& kernel_;
  GlobalMemory& memory_;
  Bindings bindings_;
  Block block_;
  std::map<int64_t, Block> partners_;  ///< The other blocks of a cluster, by rank.
  std::optional<Selection> selection_;
};

}  // namespace

void interpret(const Kernel& kernel, GlobalMemory& memory) {
  KernelInterpreter(kernel, memory).run(kernel.body);
}

}  // namespace lora::ir
