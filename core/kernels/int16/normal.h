#pragma once

#include <cstdint>
#include <span>

namespace tilemf::int16 {

// The draws of Kernels::fill_normal to about three digits, with the same bits on every CPU.
void fill_normal(uint64_t key, float deviation, std::span<float> out);

}  // namespace tilemf::int16
