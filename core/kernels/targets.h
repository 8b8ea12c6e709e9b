#pragma once

// Which instruction sets Highway compiles for. Include this before any of its headers.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
// Keeps the scalar code too where the baseline has vectors, as on Arm.
#define HWY_COMPILE_ALL_ATTAINABLE

// The one table of instruction sets: what Highway calls each value of Isa after kAuto. The second
// macro gives that set's copy of a per-target function, or null where this build has none.
#define TILEMF_ISA_TARGETS \
  { HWY_AVX3, HWY_AVX2, HWY_SSE4, HWY_NEON, HWY_SCALAR | HWY_EMU128 }
#define TILEMF_FOR_ISA(ISA, FUNCTION)                                                   \
  std::to_array<decltype(HWY_CHOOSE_FALLBACK(FUNCTION))>(                               \
      {HWY_CHOOSE_AVX3(FUNCTION), HWY_CHOOSE_AVX2(FUNCTION), HWY_CHOOSE_SSE4(FUNCTION), \
       HWY_CHOOSE_NEON(FUNCTION), HWY_CHOOSE_FALLBACK(FUNCTION)})[static_cast<size_t>(ISA) - 1]
