#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

/// Rounds to the nearest, and ties to even.
inline std::uint16_t __float2bfloat16(float value) {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    return std::isnan(value) ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

inline std::uint16_t __bfloat16_as_ushort(std::uint16_t value) {
    return value;
}
