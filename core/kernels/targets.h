#pragma once

// Which instruction sets Highway compiles for. Include this before any of its headers.
#define HWY_DISABLED_TARGETS \
  (~(HWY_AVX3 | HWY_AVX2 | HWY_SSE4 | HWY_NEON_WITHOUT_AES | HWY_EMU128 | HWY_SCALAR))
// Keeps the scalar code too where the baseline has vectors, as on Arm.
#define HWY_COMPILE_ALL_ATTAINABLE

#include <hwy/detect_targets.h>

// Highway 1.0.3 has one NEON target, which it offers only to CPUs with AES. No kernel uses AES, and
// every 64-bit Arm CPU has NEON, so there it is offered whatever Highway detects.
#ifndef HWY_NEON_WITHOUT_AES
#define HWY_NEON_WITHOUT_AES HWY_NEON
#define HWY_CHOOSE_NEON_WITHOUT_AES HWY_CHOOSE_NEON
#endif
#define TILEMF_CPUS_WITH_NEON (HWY_ARCH_ARM_A64 ? ~0LL : HWY_NEON_WITHOUT_AES)

// The one table of instruction sets: what Highway calls each value of Isa after kAuto. The second
// macro gives that set's copy of a per-target function, or null where this build has none.
#define TILEMF_ISA_TARGETS \
  { HWY_AVX3, HWY_AVX2, HWY_SSE4, TILEMF_CPUS_WITH_NEON, HWY_SCALAR | HWY_EMU128 }
#define TILEMF_FOR_ISA(ISA, FUNCTION)                                                   \
  std::to_array<decltype(HWY_CHOOSE_FALLBACK(FUNCTION))>(                               \
      {HWY_CHOOSE_AVX3(FUNCTION), HWY_CHOOSE_AVX2(FUNCTION), HWY_CHOOSE_SSE4(FUNCTION), \
       HWY_CHOOSE_NEON_WITHOUT_AES(FUNCTION),                                           \
       HWY_CHOOSE_FALLBACK(FUNCTION)})[static_cast<size_t>(ISA) - 1]
