// The hot loop of every SGD model. Highway includes this once for each instruction set.
#if defined(TILEMF_SGD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEMF_SGD_INL_H
#undef TILEMF_SGD_INL_H
#else
#define TILEMF_SGD_INL_H
#endif

#include <algorithm>

#include <hwy/highway.h>

#include "core/kernels/batch-inl.h"
#include "core/kernels/links-inl.h"
#include "core/kernels/sgd.h"
#include "core/kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilemf::HWY_NAMESPACE {

// A penalty gives the share of a row that a step keeps, 1 - lr * reg. It stops at 0: past that,
// the shrink of a rarely rated row would flip its sign, and then grow it.
class SharedPenalty {
 public:
  SharedPenalty(const SgdSide& side, uint32_t /*first_row*/, float lr)
      : keep_(splat(std::max(0.0F, 1 - lr * side.penalty))) {}
  HWY_INLINE Vector keep(size_t /*row*/) const { return keep_; }

 private:
  Vector keep_;
};

class RowPenalty {
 public:
  RowPenalty(const SgdSide& side, uint32_t first_row, float lr)
      : lr_(splat(lr)), penalties_(side.penalties + first_row) {}
  HWY_INLINE Vector keep(size_t row) const {
    return hn::ZeroIfNegative(hn::NegMulAdd(lr_, splat(penalties_[row]), splat(1)));
  }

 private:
  Vector lr_;
  const float* penalties_;
};

// One rating at a time is bound by latency: product, horizontal sum, error, broadcast, update. So
// ratings go in groups of four that share one horizontal sum, and one loop over the factors updates
// a group while it multiplies the next. The loads that miss the cache then overlap the arithmetic.
// An error is thus at most seven steps old. Updates always start from the row in memory, so none is
// lost where rows repeat.
//
// kStride is the row length where it is known when compiling, and otherwise 0.
template <class LinkType, class Penalty, bool kBiased, size_t kStride>
class BlockDescent {
 public:
  static float run(const SgdStep& step, const Block& block) {
    const size_t fanned = block.fans * kFanSize;
    const size_t grouped = block.singles / 4 * 4;
    Quad squared_errors = descend<4, 1>(step, block, 0, 0, block.fans);
    squared_errors += descend<4, 4>(step, block, fanned, block.fans, block.singles / 4);
    for (size_t at = grouped; at < block.singles; ++at) {
      squared_errors += descend<1, 1>(step, block, fanned + at, block.fans + at, 1);
    }
    return sum_lanes(squared_errors);
  }

 private:
  static constexpr size_t kLine = 16;
  static_assert(kFanSize == 4, "a fan is one Quad");
  static_assert(std::min(Batch::kUsersAhead, Batch::kItemsAhead) >= 4,
                "run_batch() starts at group -1");

  // A group has kRatings ratings of kItems items: a fan, four singles, or one single. `rating` and
  // `entry` are the first one's places in the user column and the item column.
  template <size_t kRatings, size_t kItems>
  static Quad descend(const SgdStep& step, const Block& block, size_t rating, size_t entry,
                      size_t groups) {
    Quad squared_errors{};
    Batch batch;
    for (size_t first = 0; first < groups; first += Batch::kMaxRatings / kRatings) {
      const size_t count = std::min(Batch::kMaxRatings / kRatings, groups - first);
      batch.decode(step, block, rating + first * kRatings, count * kRatings, entry + first * kItems,
                   count * kItems);
      squared_errors += run_batch<kRatings, kItems>(step, block, batch, count);
    }
    return squared_errors;
  }

  // Inlined, it would share its registers with the loops around it.
  template <size_t kRatings, size_t kItems>
  static HWY_NOINLINE HWY_FLATTEN Quad run_batch(const SgdStep& step, const Block& block,
                                                 const Batch& batch, size_t groups) {
    BlockDescent descent(step, block, batch);
    Quad errors = descent.template advance<kRatings, kItems, false, true>(-size_t{1}, Quad{});
    for (size_t group = 0; group + 1 < groups; ++group) {
      errors = descent.template advance<kRatings, kItems, true, true>(group, errors);
    }
    descent.template advance<kRatings, kItems, true, false>(groups - 1, errors);
    return descent.squared_errors_;
  }

  BlockDescent(const SgdStep& step, const Block& block, const Batch& batch)
      : user_penalty_(step.users, block.first_user, step.lr),
        item_penalty_(step.items, block.first_item, step.lr),
        floor_(splat(step.non_negative ? 0 : -INFINITY)),
        link_(step),
        batch_(batch),
        users_(batch.users),
        items_(batch.items),
        stride_(step.stride),
        user_biases_(step.users.biases + block.first_user),
        item_biases_(step.items.biases + block.first_item),
        lr_(step.lr),
        bias_lr_(step.bias_lr),
        bias_keep_(std::max(0.0F, 1 - step.bias_lr * step.bias_penalty)) {}

  size_t stride() const { return kStride != 0 ? kStride : stride_; }

  // kUpdate: steps this group by `errors`. With m users to an item, p <- keep p + lr e q, and
  // q <- keep^m q + lr sum of e p. kMeasure: returns the next group's errors from before that.
  template <size_t kRatings, size_t kItems, bool kUpdate, bool kMeasure>
  HWY_INLINE Quad advance(size_t group, Quad errors) {
    const size_t rating = group * kRatings;
    const size_t entry = group * kItems;
    constexpr size_t kPerItem = kRatings / kItems;
    const Quad steps = errors * lr_;
    float* p[kRatings];
    float* q[kItems];
    Vector step[kRatings];
    Vector user_keep[kRatings];
    Vector item_keep[kItems];
    for (size_t n = 0; kUpdate && n < kRatings; ++n) {
      p[n] = batch_.user_rows[rating + n];
      step[n] = splat(steps[n]);
      user_keep[n] = user_penalty_.keep(users_[rating + n]);
    }
    for (size_t n = 0; kUpdate && n < kItems; ++n) {
      q[n] = batch_.item_rows[entry + n];
      item_keep[n] = power<kPerItem>(item_penalty_.keep(items_[entry + n]));
    }
    const float* next_p[kRatings];
    const float* next_q[kItems];
    const float* far_p[kRatings];
    const float* far_q[kItems];
    for (size_t n = 0; kMeasure && n < kRatings; ++n) {
      next_p[n] = batch_.user_rows[rating + kRatings + n];
      far_p[n] = batch_.user_rows[rating + Batch::kUsersAhead + n];
    }
    for (size_t n = 0; kMeasure && n < kItems; ++n) {
      next_q[n] = batch_.item_rows[entry + kItems + n];
      far_q[n] = batch_.item_rows[entry + Batch::kItemsAhead + n];
    }

    Vector sums[4] = {splat(0), splat(0), splat(0), splat(0)};
    const size_t length = stride();
#pragma GCC unroll 2
    for (size_t line = 0; line < length; line += kLine) {
      for (size_t n = 0; kMeasure && n < kItems; ++n) __builtin_prefetch(far_q[n] + line);
      for (size_t n = 0; kMeasure && n < kRatings; ++n) __builtin_prefetch(far_p[n] + line);
#pragma GCC unroll 4
      for (size_t lane = 0; lane < kLine; lane += kLanes) {
        const size_t k = line + lane;
        for (size_t n = 0; kMeasure && n < kRatings; ++n) {
          sums[n] = hn::MulAdd(load(next_p[n] + k), load(next_q[n % kItems] + k), sums[n]);
        }
        for (size_t item = 0; kUpdate && item < kItems; ++item) {
          const Vector old_q = load_once(q[item] + k);
          Vector new_q = item_keep[item] * old_q;
          for (size_t n = item * kPerItem; n < (item + 1) * kPerItem; ++n) {
            const Vector old_p = load_once(p[n] + k);
            new_q = hn::MulAdd(step[n], old_p, new_q);
            store(clamped(hn::MulAdd(step[n], old_q, user_keep[n] * old_p)), p[n] + k);
          }
          store(clamped(new_q), q[item] + k);
        }
      }
    }

    Quad next{};
    if constexpr (kMeasure) {
      next =
          errors_of<kRatings, kItems>(rating + kRatings, entry + kItems, sum_lanes_of_four(sums));
    }
    if constexpr (kUpdate && kBiased) update_biases<kRatings, kItems>(rating, entry, errors);
    return next;
  }

  HWY_INLINE Vector clamped(Vector factors) const {
    return LinkType::kMayClamp ? hn::Max(floor_, factors) : factors;
  }

  // Only the first kRatings lanes mean anything.
  template <size_t kRatings, size_t kItems>
  HWY_INLINE Quad errors_of(size_t rating, size_t entry, Quad scores) {
    if constexpr (kBiased) {
      scores += gather<kRatings>(user_biases_, users_ + rating) +
                gather<kItems>(item_biases_, items_ + entry);
    }
    constexpr uint8_t kInOrder[] = {0, 1, 2, 3};
    const Errors errors = link_(gather<kRatings>(batch_.values + rating, kInOrder), scores);
    const Quad counted = kRatings == 4 ? errors.reported : Quad{errors.reported[0]};
    squared_errors_ += counted * counted;
    return errors.descent;
  }

  template <size_t kCount, class Index>
  static HWY_INLINE Quad gather(const float* table, const Index* at) {
    return Quad{table[at[0]], table[at[1 % kCount]], table[at[2 % kCount]], table[at[3 % kCount]]};
  }

  template <size_t kRatings, size_t kItems>
  HWY_INLINE void update_biases(size_t rating, size_t entry, Quad errors) {
    constexpr size_t kPerItem = kRatings / kItems;
    const Quad moves = errors * bias_lr_;
    for (size_t item = 0; item < kItems; ++item) {
      float& item_bias = item_biases_[items_[entry + item]];
      float moved = item_bias * power<kPerItem>(bias_keep_);
      for (size_t n = item * kPerItem; n < (item + 1) * kPerItem; ++n) {
        float& user_bias = user_biases_[users_[rating + n]];
        user_bias = bias_keep_ * user_bias + moves[n];
        moved += moves[n];
      }
      item_bias = moved;
    }
  }

  template <size_t kExponent, class T>
  static HWY_INLINE T power(T x) {
    if constexpr (kExponent == 1) {
      return x;
    } else {
      return power<kExponent / 2>(x * x);
    }
  }

  // Copies of what the step and block hold: a store to a row could alias the originals, and the
  // compiler would then load them again after every one.
  const Penalty user_penalty_;
  const Penalty item_penalty_;
  const Vector floor_;
  Quad squared_errors_{};
  const LinkType link_;
  const Batch& batch_;
  const uint16_t* const users_;
  const uint16_t* const items_;
  const size_t stride_;
  float* const user_biases_;
  float* const item_biases_;
  const float lr_;
  const float bias_lr_;
  const float bias_keep_;
};

template <class LinkType, class Penalty, bool kBiased>
SgdKernel sgd_for_stride(uint32_t stride) {
  // Scalar and SSE4 code is for old CPUs, and not worth the time that these take to compile.
  if constexpr (HWY_TARGET != HWY_SSE4 && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128) {
    if (stride == 16) return BlockDescent<LinkType, Penalty, kBiased, 16>::run;
    if (stride == 32) return BlockDescent<LinkType, Penalty, kBiased, 32>::run;
    if (stride == 64) return BlockDescent<LinkType, Penalty, kBiased, 64>::run;
    if (stride == 128) return BlockDescent<LinkType, Penalty, kBiased, 128>::run;
  }
  return BlockDescent<LinkType, Penalty, kBiased, 0>::run;
}

template <class Penalty, bool kBiased>
SgdKernel sgd_for_any_loss(uint32_t stride) {
  if constexpr (kLanes >= 8) {
    if (stride == 64) return BlockDescent<AnyLoss, Penalty, kBiased, 64>::run;
  }
  return BlockDescent<AnyLoss, Penalty, kBiased, 0>::run;
}

inline SgdKernel sgd(SgdForm form, uint32_t stride) {
  if (!form.is_plain) {
    if (form.regularizes_rows) return sgd_for_any_loss<RowPenalty, false>(stride);
    return form.has_biases ? sgd_for_any_loss<SharedPenalty, true>(stride)
                           : sgd_for_any_loss<SharedPenalty, false>(stride);
  }
  if (form.regularizes_rows) {
    return with_link(form.link, [&]<class LinkType>(std::type_identity<LinkType>) {
      return sgd_for_stride<LinkType, RowPenalty, false>(stride);
    });
  }
  return form.has_biases ? sgd_for_stride<IdentityLink, SharedPenalty, true>(stride)
                         : sgd_for_stride<IdentityLink, SharedPenalty, false>(stride);
}

}  // namespace tilemf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
