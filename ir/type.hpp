#pragma once

#include <array>
#include <string_view>

namespace lora::ir {

enum class Type { kF32, kTf32, kF16, kBf16, kI8, kI32 };

struct TypeInfo {
  Type type;
  std::string_view name;
  int bytes;
  int precision;     ///< Significant bits, the hidden one included.
  int max_exponent;  ///< Of the largest finite value. Zero for an integer.
};

inline constexpr std::array kTypes{
    TypeInfo{Type::kF32, "f32", 4, 24, 127}, TypeInfo{Type::kTf32, "tf32", 4, 11, 127},
    TypeInfo{Type::kF16, "f16", 2, 11, 15},  TypeInfo{Type::kBf16, "bf16", 2, 8, 127},
    TypeInfo{Type::kI8, "i8", 1, 7, 0},      TypeInfo{Type::kI32, "i32", 4, 31, 0},
};

constexpr const TypeInfo& info(Type type) { return kTypes.at(static_cast<size_t>(type)); }
constexpr std::string_view name(Type type) { return info(type).name; }
constexpr int bytes(Type type) { return info(type).bytes; }

constexpr bool is_integer(Type type) { return info(type).max_exponent == 0; }

/// The type in which products of `operands` are summed.
constexpr Type sum_type(Type operands) { return is_integer(operands) ? Type::kI32 : Type::kF32; }

/// Refuses a name that is not in `kTypes`.
Type parse_type(std::string_view name);

/// The nearest value of `type`, ties to even, with its underflow and overflow. Integers saturate.
float round_to(Type type, float value);

}  // namespace lora::ir
