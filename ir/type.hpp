#pragma once

#include <array>
#include <string_view>

namespace lora::ir {

enum class Type { kF32, kTf32, kF16, kBf16 };

struct TypeInfo {
  Type type;
  std::string_view name;
  int bytes;
  int precision;     ///< Significant bits, the hidden one included.
  int max_exponent;  ///< Of the largest finite value.
};

inline constexpr std::array kTypes{
    TypeInfo{Type::kF32, "f32", 4, 24, 127},
    TypeInfo{Type::kTf32, "tf32", 4, 11, 127},
    TypeInfo{Type::kF16, "f16", 2, 11, 15},
    TypeInfo{Type::kBf16, "bf16", 2, 8, 127},
};

constexpr const TypeInfo& info(Type type) { return kTypes.at(static_cast<size_t>(type)); }
constexpr std::string_view name(Type type) { return info(type).name; }
constexpr int bytes(Type type) { return info(type).bytes; }

/// Refuses a name that is not in `kTypes`.
Type parse_type(std::string_view name);

/// The nearest value of `type`, ties to even, with its underflow and overflow.
float round_to(Type type, float value);

}  // namespace lora::ir
