#include "codegen/emit_instruction.hpp"

#include <fmt/ranges.h>

#include <numeric>

#include "codegen/cuda_writer.hpp"

namespace lora::codegen {

using namespace ir;

namespace {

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
  out.line("__device__ __forceinline__ void {}(float* upper, float* lower,", instruction.name);
  out.block("    const uint32_t* lhs, const uint32_t* rhs)", [&] {
    out.line("asm volatile(\"{} \"", instruction.ptx);
    out.line("             \"{0}, {1}, {2}, {0};\"", "{%0, %1, %2, %3}", lhs, rhs);
    out.line(R"(             : "+f"(upper[0]), "+f"(upper[1]), "+f"(lower[0]), "+f"(lower[1]))");
    out.line("             : {});", fmt::join(inputs, ", "));
  });
}

void emit_warpgroup_instruction(CudaWriter& out, const Instruction& instruction, int width) {
  const int count = width / 2;
  out.block(
      fmt::format(
          "__device__ __forceinline__ void {}(float (&sums)[2][{}], uint64_t lhs, uint64_t rhs)",
          instruction.name, count / 2),
      [&] {
        out.line("asm volatile(\"{} {{\"", fmt::format(fmt::runtime(instruction.ptx), width));
        for (int first = 0; first < count; first += 16) {
          std::vector<int> slots(static_cast<size_t>(std::min(16, count - first)));
          std::iota(slots.begin(), slots.end(), first);
          out.line("  \"%{}{}\"", fmt::join(slots, ", %"), first + 16 < count ? ", " : "");
        }
        out.line("  \"}}, %{}, %{}, 1, 1, 1, 0, 1;\"  // Adds to the sums; rhs is stored along n.",
                 count, count + 1);
        for (int j = 0; j < count / 2; j += 2) {
          out.line(
              R"(  {0} "+f"(sums[0][{1}]), "+f"(sums[0][{2}]), "+f"(sums[1][{1}]), "+f"(sums[1][{2}]))",
              j == 0 ? ':' : ',', j, j + 1);
        }
        out.line(R"(  : "l"(lhs), "l"(rhs));)");
      });
}

}  // namespace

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
