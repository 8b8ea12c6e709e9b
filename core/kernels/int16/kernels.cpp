#include "core/kernels/int16/kernels.h"

#include "core/kernels/targets.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/int16/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

#include "core/kernels/int16/format-inl.h"
#include "core/kernels/int16/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilemf::int16::HWY_NAMESPACE {

const Kernels& kernel_table() {
  static const Kernels table{.sgd = sgd,
                             .dot_pairs = dot_pairs,
                             .shrink = shrink,
                             .max_magnitude = max_magnitude,
                             .to_floats = to_floats,
                             .from_floats = from_floats};
  return table;
}

}  // namespace tilemf::int16::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilemf::int16 {

const Kernels& kernels_for(Isa isa) { return TILEMF_FOR_ISA(isa, kernel_table)(); }

}  // namespace tilemf::int16
#endif
