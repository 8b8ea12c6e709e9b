#pragma once

#include <array>
#include <vector>

#include "tilemf/api.h"
#include "tilemf/names.h"

namespace tilemf {

// The instruction sets that kernels are compiled for, best first.
enum class Isa { kAuto, kAvx512, kAvx2, kSse4, kNeon, kScalar };

constexpr std::array<std::string_view, 6> names_of(Isa /*unused*/) {
  return {"auto", "avx512", "avx2", "sse4", "neon", "scalar"};
}

// Those that this build has and this CPU runs, best first.
TILEMF_API const std::vector<Isa>& available_isas();

}  // namespace tilemf
