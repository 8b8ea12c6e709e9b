// Reads up to eight decimal digits at once, as the bytes of a little-endian word (SWAR).
#pragma once

#include <cstddef>
#include <cstdint>

namespace tilemf {

inline constexpr uint64_t kEachByte = 0x0101010101010101;

// The first `count` (1 to 8) bytes of `text` as digit values, padded in front with zeros.
inline uint64_t digit_values(uint64_t text, size_t count) {
  return (text ^ '0' * kEachByte) << 8 * (sizeof text - count);
}

// Adding 0x76 sets the top bit of an ASCII byte exactly if it is over 9.
inline bool are_digits(uint64_t digits) {
  return ((digits + 0x76 * kEachByte) & 0x80 * kEachByte) == 0;
}

// Joins neighbouring digits into pairs, then fours, then the whole number.
inline uint64_t join_digits(uint64_t digits) {
  digits = (digits * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FF;
  digits = (digits * (100 << 16 | 1) >> 16) & 0x0000FFFF0000FFFF;
  return digits * (uint64_t{10000} << 32 | 1) >> 32;
}

}  // namespace tilemf
