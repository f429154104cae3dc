#include "codegen/emit_instruction.hpp"

#include <fmt/ranges.h>

#include <numeric>

#include "codegen/cuda_writer.hpp"

namespace lora::codegen {

using namespace ir;

namespace {

/// How the accumulators' type is spelled in C++, and to the assembler.
std::string_view sum_name(const Instruction& instruction) {
  return name(sum_type(*instruction.operands));
}
std::string_view constraint(const Instruction& instruction) {
  return is_integer(*instruction.operands) ? R"("+r")" : R"("+f")";
}

/// What follows the operands: add to the sums, negate neither operand, and the layouts, which are
/// the assembler's operands from `next` on. Integers take only the first.
std::string modifiers(const Instruction& instruction, int next) {
  if (is_integer(*instruction.operands)) return "1";
  return takes_layouts(instruction) ? fmt::format("1, 1, 1, %{}, %{}", next, next + 1) : "1, 1, 1";
}

void emit_warp_instruction(CudaWriter& out, const Instruction& instruction) {
  int next = 4;
  std::vector<std::string> inputs;
  const auto operand = [&](std::string_view array, int count) {
    std::vector<std::string> slots;
    for (int index = 0; index < count; ++index) {
      slots.push_back(fmt::format("%{}", next++));
      inputs.push_back(fmt::format("\"r\"({}[{}])", array, index));
    }
    return fmt::format("{{{}}}", fmt::join(slots, ", "));
  };
  const std::string lhs = operand("lhs", instruction.registers(instruction.m, instruction.k));
  const std::string rhs = operand("rhs", instruction.registers(instruction.k, instruction.n));

  out.line("// A lane holds two adjacent sums in each of two rows.");
  out.line("__device__ __forceinline__ void {0}({1}* upper, {1}* lower,", instruction.name,
           sum_name(instruction));
  out.block("    const uint32_t* lhs, const uint32_t* rhs)", [&] {
    out.line("asm volatile(\"{} \"", instruction.ptx);
    out.line("             \"{0}, {1}, {2}, {0};\"", "{%0, %1, %2, %3}", lhs, rhs);
    out.line("             : {0}(upper[0]), {0}(upper[1]), {0}(lower[0]), {0}(lower[1])",
             constraint(instruction));
    out.line("             : {});", fmt::join(inputs, ", "));
  });
}

void emit_warpgroup_instruction(CudaWriter& out, const Instruction& instruction, int width) {
  const int count = width / 2;
  if (takes_layouts(instruction)) out.line("template <int kLhsAcross, int kRhsAcross>");
  out.block(
      fmt::format(
          "__device__ __forceinline__ void {}({} (&sums)[2][{}], uint64_t lhs, uint64_t rhs)",
          instruction.name, sum_name(instruction), count / 2),
      [&] {
        out.line("asm volatile(\"{} {{\"", fmt::format(fmt::runtime(instruction.ptx), width));
        for (int first = 0; first < count; first += 16) {
          std::vector<int> slots(static_cast<size_t>(std::min(16, count - first)));
          std::iota(slots.begin(), slots.end(), first);
          out.line("  \"%{}{}\"", fmt::join(slots, ", %"), first + 16 < count ? ", " : "");
        }
        out.line("  \"}}, %{}, %{}, {};\"", count, count + 1, modifiers(instruction, count + 2));
        for (int j = 0; j < count / 2; j += 2) {
          out.line(
              "  {0} {3}(sums[0][{1}]), {3}(sums[0][{2}]), {3}(sums[1][{1}]), {3}(sums[1][{2}])",
              j == 0 ? ':' : ',', j, j + 1, constraint(instruction));
        }
        out.line(R"(  : "l"(lhs), "l"(rhs){});)",
                 takes_layouts(instruction) ? R"(, "n"(kLhsAcross), "n"(kRhsAcross))" : "");
      });
}

}  // namespace

bool takes_layouts(const Instruction& instruction) {
  return instruction.feed == Feed::kDescriptors && !instruction.needs_rhs_by_columns();
}

std::string instruction_function(const Instruction& instruction, const Kernel& kernel) {
  CudaWriter out;
  if (instruction.feed == Feed::kDescriptors) {
    emit_warpgroup_instruction(out, instruction, kernel.cols.extent);
  } else {
    emit_warp_instruction(out, instruction);
  }
  return out.text();
}

}  // namespace lora::codegen
