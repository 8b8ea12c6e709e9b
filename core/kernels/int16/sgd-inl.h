// The hot loop of SGD on 16-bit rows. Highway includes this once for each instruction set.
#if defined(TILEMF_INT16_SGD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEMF_INT16_SGD_INL_H
#undef TILEMF_INT16_SGD_INL_H
#else
#define TILEMF_INT16_SGD_INL_H
#endif

#include <algorithm>
#include <cstring>

#include <hwy/highway.h>

#include "core/kernels/batch-inl.h"
#include "core/kernels/int16/kernels.h"
#include "core/kernels/int16/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilemf::int16::HWY_NAMESPACE {

// Consecutive ratings of a block: their rows' numbers, and their values as scores.
struct Batch {
  // How many places of its column lie between a row's prefetch and its update.
  static constexpr size_t kUsersAhead = 32;
  static constexpr size_t kItemsAhead = 20;

  // Takes `count` places of the user column from `rating`, and `entries` of the item column.
  HWY_NOINLINE void decode(const Step& step, const Block& block, size_t rating, size_t count,
                           size_t entry, size_t entries) {
    ratings = count;
    copy_rows({block.items + entry, block.fans + block.singles - entry}, entries, items);
    for (size_t at = 0; entry == 0 && at < kItemsAhead; ++at) {
      const size_t item = block.first_item + items[at];
      prefetch_row(step.items.vectors + item * step.stride, step.stride);
    }
    copy_rows({block.users + rating, block.size() - rating}, count, users);
    if (block.codes == nullptr) {
      for (size_t at = 0; at < count; ++at) {
        scores[at] = score_of(block.values[rating + at], step.offset, step.scale);
      }
    } else {
      look_up<int32_t>({step.levels, block.levels}, {block.codes + rating, count}, scores);
    }
    std::fill_n(scores + count, 3, 0);
  }

  // What the loop reads past the last rating: the rest of its group, and the rows to prefetch.
  static constexpr size_t kBeyond = std::max(kUsersAhead, kItemsAhead) + 4;

  alignas(64) int32_t scores[kBatchRatings + 3];
  alignas(64) uint16_t users[kBatchRatings + 2 * kBeyond];
  alignas(64) uint16_t items[kBatchRatings + 2 * kBeyond];
  size_t ratings;

 private:
  // Past the end of `column`, row 0 stands in.
  static HWY_INLINE void copy_rows(std::span<const uint16_t> column, size_t count, uint16_t* rows) {
    prefetch_after(column.data(), count);
    const size_t known = std::min(column.size(), count + kBeyond);
    std::copy_n(column.data(), known, rows);
    std::fill_n(rows + known, kBeyond, 0);
  }
};

// Picks the ratings that shrink.
class Sampler {
 public:
  Sampler(const Shrink& shrink, uint32_t phase)
      : shrink_(shrink), next_(uint64_t{phase} * shrink.interval >> 32) {}

  // Calls take(place, share) for the picks among the next ratings, which have these places.
  template <class Take>
  HWY_INLINE void pick(size_t begin, size_t end, const Take& take) {
    const Shrink shrink = shrink_;
    size_t at = begin + next_;
    for (; at < end; at += shrink.interval) take(at, shrink.share);
    next_ = at - end;
  }

 private:
  Shrink shrink_;
  size_t next_;
};

struct Samplers {
  Sampler users;
  Sampler items;
  Sampler biases;
};

// As in the float loop, ratings go in groups of four that share one horizontal sum. A group is
// scored before the two before it are applied, which hides the latency from product to step, so an
// error is at most eleven steps old.
//
// A group has kItems items: it is a fan, or four singles. kStride is the row length where it is
// known when compiling, and otherwise 0.
template <class RowsType, bool kBiased, size_t kStride, size_t kItems>
class Descent {
 public:
  // `rating` and `entry` are the first one's places in the user column and the item column.
  static Errors run(const Step& step, const Block& block, size_t rating, size_t entry,
                    size_t ratings, Samplers& samplers) {
    Errors errors;
    Batch batch;
    for (size_t done = 0; done < ratings; done += kBatchRatings) {
      const size_t count = std::min(kBatchRatings, ratings - done);
      batch.decode(step, block, rating + done, count, entry + done / kPerItem, count / kPerItem);
      errors += run_batch(step, block, batch, samplers);
    }
    return errors;
  }

 private:
  static constexpr size_t kPerItem = 4 / kItems;
  static constexpr size_t kLead = 2;
  static_assert(kFanSize == 4, "a fan is one group");

  // In memory, from where a broadcast costs only a load.
  struct Moves {
    Ints steps;
    Uints biases;
  };

  // Inlined, it would share its registers with the loops around it.
  static HWY_NOINLINE HWY_FLATTEN Errors run_batch(const Step& step, const Block& block,
                                                   const Batch& batch, Samplers& samplers) {
    Descent descent(step, block, batch);
    const size_t groups = (batch.ratings + 3) / 4;
    Moves moves[kBatchRatings / 4];
    for (size_t group = 0; group < std::min(kLead, groups); ++group) {
      moves[group] = descent.moves_of(group, descent.multiply(group));
    }
    const size_t scored_early = groups - std::min(kLead, groups);
    for (size_t group = 0; group < groups;) {
      const size_t first = group;
      const size_t end = std::min<size_t>(groups, first + step.groups_between_shrinks);
      for (const size_t stop = std::min(end, scored_early); group < stop; ++group) {
        const Uints products = descent.multiply(group + kLead);
        descent.update(group, moves[group]);
        moves[group + kLead] = descent.moves_of(group + kLead, products);
      }
      for (; group < end; ++group) descent.update(group, moves[group]);
      descent.regularize(first * 4, std::min(end * 4, batch.ratings), samplers);
    }
    Errors errors;
    for (size_t n = 0; n < 4; ++n) {
      errors += {descent.squares_[n], static_cast<uint32_t>(descent.largest_square_[n])};
    }
    return errors;
  }

  Descent(const Step& step, const Block& block, const Batch& batch)
      : learning_rate_(Uints{} + step.learning_rate),
        bias_learning_rate_(Uints{} + step.bias_learning_rate),
        batch_(batch),
        stride_(step.stride),
        users_(step.users.vectors + block.first_user * stride()),
        items_(step.items.vectors + block.first_item * stride()),
        user_biases_(biases_from(step.users, block.first_user)),
        item_biases_(biases_from(step.items, block.first_item)) {}

  static uint32_t* biases_from(const Side& side, uint32_t row) {
    return kBiased ? reinterpret_cast<uint32_t*>(side.biases) + row : nullptr;
  }
  size_t stride() const { return kStride != 0 ? kStride : stride_; }

  HWY_INLINE Group<kItems> rows_at(size_t rating, size_t entry) const {
    Group<kItems> rows;
#pragma GCC unroll 4
    for (size_t n = 0; n < 4; ++n) rows.p[n] = users_ + batch_.users[rating + n] * stride();
#pragma GCC unroll 4
    for (size_t n = 0; n < kItems; ++n) rows.q[n] = items_ + batch_.items[entry + n] * stride();
    return rows;
  }
  HWY_INLINE Group<kItems> rows_of(size_t group) const {
    return rows_at(group * 4, group * kItems);
  }

  HWY_INLINE Uints multiply(size_t group) const {
    return RowsType::multiply(rows_of(group), stride());
  }

  HWY_INLINE Moves moves_of(size_t group, Uints products) {
    const size_t rating = group * 4;
    Uints residuals;
    std::memcpy(&residuals, batch_.scores + rating, sizeof(residuals));
    if constexpr (kBiased) {
      residuals -= gather<1>(user_biases_, batch_.users + rating) +
                   gather<kPerItem>(item_biases_, batch_.items + group * kItems);
    }
    Uints errors = upper_halves(residuals - products);
    if (kItems == 4 && HWY_UNLIKELY(rating + 4 > batch_.ratings)) {
      errors &=
          reinterpret_cast<Uints>(Ints{0, 1, 2, 3} < static_cast<int32_t>(batch_.ratings % 4));
    }
    const auto squares = reinterpret_cast<Ints>(errors * errors);
    squares_ += reinterpret_cast<Uints>(squares) >> (2 * kErrorBits - kSquareBits);
    largest_square_ = squares > largest_square_ ? squares : largest_square_;
    return {reinterpret_cast<Ints>(upper_halves(errors * learning_rate_ + 0x8000)),
            errors * bias_learning_rate_};
  }

  static HWY_INLINE Uints upper_halves(Uints values) {
    return reinterpret_cast<Uints>(reinterpret_cast<Ints>(values) >> 16);
  }

  template <size_t kRepeats>
  static HWY_INLINE Uints gather(const uint32_t* biases, const uint16_t* rows) {
    return Uints{biases[rows[0]], biases[rows[1 / kRepeats]], biases[rows[2 / kRepeats]],
                 biases[rows[3 / kRepeats]]};
  }

  HWY_INLINE void update(size_t group, const Moves& moves) const {
    const Group<kItems> far =
        rows_at(group * 4 + Batch::kUsersAhead, group * kItems + Batch::kItemsAhead);
    // All lines of long rows at once would fill the cache's miss buffers.
    if constexpr (kStride == 0 || kStride > 2 * kLineFactors) {
      update_biases(group, moves);
      RowsType::update(rows_of(group), moves.steps, stride(), far);
    } else {
      for (size_t k = 0; k < kStride; k += kLineFactors) far.prefetch(k);
      update_biases(group, moves);
      RowsType::update(rows_of(group), moves.steps, stride());
    }
  }

  HWY_INLINE void update_biases(size_t group, const Moves& moves) const {
    if constexpr (!kBiased) return;
#pragma GCC unroll 4
    for (size_t item = 0; item < kItems; ++item) {
      uint32_t item_move = 0;
#pragma GCC unroll 4
      for (size_t n = item * kPerItem; n < (item + 1) * kPerItem; ++n) {
        const uint32_t move = moves.biases[n];
        user_biases_[batch_.users[group * 4 + n]] += move;
        item_move += move;
      }
      item_biases_[batch_.items[group * kItems + item]] += item_move;
    }
  }

  // Within the hot loop, each pick would cost a mispredicted branch.
  HWY_INLINE void regularize(size_t begin, size_t end, Samplers& samplers) const {
    samplers.users.pick(begin, end, [&](size_t at, int16_t share) HWY_ATTR {
      RowsType::shrink(users_ + batch_.users[at] * stride(), stride(), share);
    });
    samplers.items.pick(begin, end, [&](size_t at, int16_t share) HWY_ATTR {
      RowsType::shrink(items_ + batch_.items[at / kPerItem] * stride(), stride(), share);
    });
    if constexpr (kBiased) {
      samplers.biases.pick(begin, end, [&](size_t at, int16_t share) HWY_ATTR {
        for (uint32_t* bias :
             {user_biases_ + batch_.users[at], item_biases_ + batch_.items[at / kPerItem]}) {
          *bias -= (static_cast<int32_t>(*bias) >> kShareBits) * share;
        }
      });
    }
  }

  // Copies of what the step and block hold: a store to a row could alias the originals, and the
  // compiler would then load them again after every one.
  const Uints learning_rate_;
  const Uints bias_learning_rate_;
  Uints squares_{};
  Ints largest_square_{};
  const Batch& batch_;
  const size_t stride_;
  int16_t* const users_;
  int16_t* const items_;
  uint32_t* const user_biases_;
  uint32_t* const item_biases_;
};

template <bool kBiased, size_t kStride, size_t kMaxLanes = kStride>
Errors descend(const Step& step, const Block& block) {
  using RowsType = Rows<std::min<size_t>(kMaxLanes, std::max<size_t>(2 * kLanes, 16))>;
  Samplers samplers{{step.user_shrink, step.phase},
                    {step.item_shrink, step.phase},
                    {step.bias_shrink, step.phase}};
  const size_t fanned = block.fans * kFanSize;
  Errors errors = Descent<RowsType, kBiased, kStride, 1>::run(step, block, 0, 0, fanned, samplers);
  return errors += Descent<RowsType, kBiased, kStride, 4>::run(step, block, fanned, block.fans,
                                                               block.singles, samplers);
}

template <bool kBiased>
SgdKernel sgd_for_stride(uint32_t stride) {
  // Scalar and SSE4 code is for old CPUs, and not worth the time that these take to compile.
  if constexpr (HWY_TARGET != HWY_SSE4 && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128) {
    if (stride == 16) return descend<kBiased, 16>;
    if (stride == 32) return descend<kBiased, 32>;
    if (stride == 64) return descend<kBiased, 64>;
    if (stride == 128) return descend<kBiased, 128>;
  }
  return stride % 32 == 0 ? descend<kBiased, 0, 32> : descend<kBiased, 0, 16>;
}

inline SgdKernel sgd(bool has_biases, uint32_t stride) {
  return has_biases ? sgd_for_stride<true>(stride) : sgd_for_stride<false>(stride);
}

}  // namespace tilemf::int16::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
