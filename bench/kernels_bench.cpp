// The SGD kernel on one block that stays in cache, by instruction set and rank, beside this
// machine's ceiling: the same row reads and writes, with no arithmetic between rows.
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "bench/generated.h"
#include "core/kernels/flush_denormals.h"
#include "core/kernels/kernels.h"
#include "core/kernels/targets.h"
#include "core/model/factorization.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bench/kernels_bench.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

#include "core/kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilemf::HWY_NAMESPACE {

template <size_t kStride>
float touch_rows(const SgdStep& step, const Block& block) {
  const auto touch = [](float* vectors, const uint16_t* rows, size_t count) HWY_ATTR {
    for (size_t at = 0; at < count; ++at) {
      float* const row = vectors + rows[at] * kStride;
#pragma GCC unroll 32
      for (size_t k = 0; k < kStride; k += kLanes) store(hn::Neg(load(row + k)), row + k);
    }
  };
  touch(step.users.vectors + block.first_user * kStride, block.users, block.size());
  touch(step.items.vectors + block.first_item * kStride, block.items, block.fans + block.singles);
  return 0;
}

SgdKernel ceiling_kernel(uint32_t stride) {
  switch (stride) {
    case 16: return touch_rows<16>;
    case 32: return touch_rows<32>;
    case 64: return touch_rows<64>;
    case 128: return touch_rows<128>;
    default: return touch_rows<256>;
  }
}

}  // namespace tilemf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilemf {
namespace {

void repeat_block(benchmark::State& state, SgdKernel kernel, uint32_t rank) {
  const Ratings& ratings = generated_ratings();
  Factorization model({.model = ModelKind::kBiased, .rank = rank}, ratings);
  const std::vector<float> penalties(std::max(ratings.users.rows(), ratings.items.rows()), 0.05F);
  const auto side = [&](Factors& factors) {
    kernels_for(Isa::kAuto).fill_normal(factors.rows(), 0.1F, factors.vectors);
    return SgdSide{factors.vectors.data(), factors.biases.data(), 0.05F, penalties.data()};
  };
  const SgdStep step{.users = side(model.users),
                     .items = side(model.items),
                     .stride = model.users.stride,
                     .lr = 0.01F,
                     .bias_lr = 0.01F,
                     .bias_penalty = 0.05F,
                     .offset = model.scoring.offset,
                     .range = ratings.stats.max - ratings.stats.min};
  // The last item stripe holds none of the few most rated items, so its blocks are typical.
  const Block block = ratings.block(0, ratings.items.stripes() - 1);
  [[maybe_unused]] const FlushDenormals flush;
  for ([[maybe_unused]] const auto round : state) benchmark::DoNotOptimize(kernel(step, block));
  state.SetItemsProcessed(state.iterations() * static_cast<int64_t>(block.size()));
}

void register_isa(Isa isa) {
  const auto ceiling = TILEMF_FOR_ISA(isa, ceiling_kernel);
  const auto sgd = kernels_for(isa).sgd;
  for (const uint32_t rank : {16, 32, 64, 128, 256}) {
    for (const auto& [name, kernel] :
         {std::pair{"ceiling", ceiling(rank)},
          {"biased", sgd({.has_biases = true}, rank)},
          {"mf", sgd({}, rank)},
          {"pmf", sgd({.regularizes_rows = true}, rank)},
          {"logistic", sgd({.regularizes_rows = true, .link = Link::kLogistic}, rank)}}) {
      benchmark::RegisterBenchmark(fmt::format("{}/rank:{}/{}", name_of(isa), rank, name).c_str(),
                                   repeat_block, kernel, rank);
    }
  }
}

[[maybe_unused]] const bool kRegistered = [] {
  std::ranges::for_each(available_isas(), register_isa);
  return true;
}();

}  // namespace
}  // namespace tilemf
#endif
