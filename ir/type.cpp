#include "ir/type.hpp"

#include <cmath>
#include <limits>

#include "ir/support.hpp"

namespace lora::ir {

Type parse_type(std::string_view name) { return named(kTypes, name, "type").type; }

float round_to(Type type, float value) {
  if (type == Type::kF32 || value == 0 || !std::isfinite(value)) return value;
  const TypeInfo& format = info(type);
  if (is_integer(type)) {
    const float limit = std::ldexp(1.0F, format.precision);
    return std::clamp(std::nearbyint(value), -limit, limit - 1);
  }
  const int exponent = std::max(std::ilogb(value), 1 - format.max_exponent);
  const double spacing = std::ldexp(1.0, exponent + 1 - format.precision);
  const double rounded = std::nearbyint(value / spacing) * spacing;
  if (std::abs(rounded) >= std::ldexp(2.0, format.max_exponent)) {
    return std::copysign(std::numeric_limits<float>::infinity(), value);
  }
  return static_cast<float>(rounded);
}

}  // namespace lora::ir
