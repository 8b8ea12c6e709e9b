#ifdef __aarch64__
#include <gtest/gtest.h>

#include "core/kernels/kernels.h"

namespace hwy {
// In place of Highway's library, which asks the CPU. QEMU has every instruction set.
int64_t SupportedTargets() { return -1; }
}  // namespace hwy

// Without this, the other tests could pass on the scalar kernels alone.
TEST(Neon, IsBuiltAndPreferred) {
  EXPECT_EQ(tilemf::kernels_for(tilemf::Isa::kAuto).isa, tilemf::Isa::kNeon);
}
#endif
