// The hot loop of per-rating SGD over one block, for any number format. Highway includes this once
// for each instruction set.
//
// A Format (float_format-inl.h, int16/format-inl.h) holds the arithmetic:
//   Factor, Number               the types of a row's elements, and of ratings, scores and biases
//   Factors, Sums, Numbers       Highway's tags for vectors of factors, partial sums and scores
//   levels(), converter()        turn coded and plain ratings into Numbers
//   add_product(sum, p, q)       adds the products of two vectors of factors to partial sums
//   find_steps(), errors()       turn ratings and scores into steps, and give the errors' total
//   add_step(row, step, other)   row + step other, with a step from broadcast()
//   regularized<n>(row, penalty) shrinks a row for n ratings, by user_penalty() or item_penalty()
//   constrained(row)             applies any bound on the factors
//   moved_bias(), add()          regularize and step a bias, and add two steps of one
//   Lumps                        says which batches take regularization that is applied in lumps
#if defined(TILEMF_DESCENT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEMF_DESCENT_INL_H
#undef TILEMF_DESCENT_INL_H
#else
#define TILEMF_DESCENT_INL_H
#endif

#include <algorithm>

#include <hwy/highway.h>

#include "core/kernels/sgd.h"
#include "core/kernels/values-inl.h"
#include "core/kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilemf::HWY_NAMESPACE {

// Scalar and SSE4 code is for old CPUs, and not worth the time that unrolled loops take to compile.
inline constexpr bool kUnrolls =
    HWY_TARGET != HWY_SSE4 && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128;

// Consecutive ratings of a block that have kPerItem ratings to an item: fans, or singles.
template <size_t kPerItem>
struct RatingRun {
  HWY_INLINE RatingRun operator+(size_t ratings) const {
    return {users + ratings, items + ratings / kPerItem};
  }

  const uint16_t* users;
  const uint16_t* items;
};

// The value, the factors' step and the biases' step of each rating in some consecutive batches. A
// single pointer reaches all three arrays, which saves the hot loop registers.
template <class Number>
struct RatingNumbers {
  static constexpr size_t kSize = kMostRatingsAtOnce + kWideBatch;

  HWY_INLINE RatingNumbers operator+(size_t ratings) const { return {values + ratings}; }
  // The error times the learning rate, of the factors and of the biases.
  HWY_INLINE Number* steps() const { return values + kSize; }
  HWY_INLINE Number* bias_steps() const { return values + 2 * kSize; }

  Number* values;
};

// Scores and updates the rows of a block's two stripes, in the arithmetic of a Format. kStride is
// the row length where it is known when compiling, and otherwise 0.
//
// An object of this class is a local copy of all that the loop needs. A store to a row could alias
// the originals, and the compiler would then load them again after every one.
template <class Format, size_t kStride>
class StripeRows {
 public:
  using Factor = typename Format::Factor;
  using Number = typename Format::Number;
  using Numbers = typename Format::Numbers;
  static constexpr size_t kBatch = Format::kBatch;

  HWY_INLINE StripeRows(const Format& format, const typename Format::Step& step, const Block& block)
      : format_(format),
        stride_(step.stride),
        users_(step.users.vectors + block.first_user * stride()),
        items_(step.items.vectors + block.first_item * stride()),
        user_biases_(Format::kBiased ? step.users.biases + block.first_user : nullptr),
        item_biases_(Format::kBiased ? step.items.biases + block.first_item : nullptr) {}

  HWY_INLINE auto errors() const { return format_.errors(); }

  // Finds the steps of a whole batch, of which the first `count` ratings are real.
  template <size_t kPerItem>
  HWY_INLINE void score(RatingRun<kPerItem> batch, RatingNumbers<Number> numbers, size_t count) {
    const Numbers d;
    const hn::RebindToSigned<Numbers> places;
    constexpr size_t kReduced = std::max<size_t>(kAtOnce, 4);
    repeat<kUnrolls, kBatch, kReduced>([&](size_t first) HWY_ATTR {
      alignas(64) Number scores[kReduced];
      store_sums<kReduced, kUnrolls>(Sums(), scores, [&](size_t group, auto& sums) HWY_ATTR {
        multiply_four(batch + (first + 4 * group), sums);
      });
      for (size_t n = 0; n < kReduced; n += kAtOnce) {
        const auto is_real = hn::Lt(hn::Iota(places, static_cast<int32_t>(first + n)),
                                    hn::Set(places, static_cast<int32_t>(count)));
        const RatingNumbers<Number> own = numbers + (first + n);
        format_.find_steps(hn::Load(d, own.values), hn::Load(d, scores + n),
                           hn::RebindMask(d, is_real), own.steps(), own.bias_steps());
      }
    });
  }

  // Takes the steps of one fan or single: p += step q for each rating, and q += the sum of step p.
  // Each update starts from the row in memory, so none is lost where rows repeat. It also
  // prefetches the rows of `later`.
  template <size_t kPerItem>
  HWY_INLINE void update(RatingRun<kPerItem> run, RatingNumbers<Number> numbers,
                         RatingRun<kPerItem> later) const {
    const size_t item = run.items[0];
    const auto item_penalty = format_.item_penalty(item);
    const Factor* later_rows[kPerItem + 1] = {row_of(items_, later.items[0])};
    if constexpr (kStride != 0) prefetch_row_to_write(later_rows[0], kStride);
    if constexpr (Format::kBiased && kPerItem == 1)
      prefetch_to_write(item_biases_ + later.items[0]);
    Factor* p[kPerItem];
    hn::Vec<Factors> step[kPerItem];
    hn::Vec<Factors> user_penalty[kPerItem];
    Number item_move = 0;
#pragma GCC unroll 4
    for (size_t n = 0; n < kPerItem; ++n) {
      later_rows[n + 1] = row_of(users_, later.users[n]);
      if constexpr (kStride != 0) prefetch_row_to_write(later_rows[n + 1], kStride);
      const size_t user = run.users[n];
      if constexpr (Format::kBiased) {
        const Number move = numbers.bias_steps()[n];
        user_biases_[user] = format_.template moved_bias<1>(user_biases_[user], move);
        item_move = n == 0 ? move : Format::add(item_move, move);
      }
      user_penalty[n] = format_.user_penalty(user);
      p[n] = row_of(users_, user);
      step[n] = Format::broadcast(numbers.steps()[n]);
    }
    if constexpr (Format::kBiased) {
      item_biases_[item] = format_.template moved_bias<kPerItem>(item_biases_[item], item_move);
    }
    Factor* const q = row_of(items_, item);
    for_each_vector([&](size_t k, bool starts_line) HWY_ATTR {
      if (kStride == 0 && starts_line) {
#pragma GCC unroll 5
        for (const Factor* row : later_rows) prefetch_to_write(row + k);
      }
      const auto old_q = in_register(hn::Load(Factors(), q + k));
      auto new_q = Format::template regularized<kPerItem>(old_q, item_penalty);
#pragma GCC unroll 4
      for (size_t n = 0; n < kPerItem; ++n) {
        const auto old_p = in_register(hn::Load(Factors(), p[n] + k));
        new_q = Format::add_step(new_q, step[n], old_p);
        const auto shrunk_p = Format::template regularized<1>(old_p, user_penalty[n]);
        const auto new_p = Format::add_step(shrunk_p, step[n], old_q);
        hn::Store(format_.constrained(new_p), Factors(), p[n] + k);
      }
      hn::Store(format_.constrained(new_q), Factors(), q + k);
    });
  }

 private:
  using Factors = typename Format::Factors;
  using Sums = typename Format::Sums;
  static constexpr size_t kAtOnce = hn::MaxLanes(Numbers());
  static constexpr size_t kLine = 64 / sizeof(Factor);

  size_t stride() const { return kStride != 0 ? kStride : stride_; }

  // In the general loop, GCC would otherwise compute each address anew for every cache line.
  HWY_INLINE Factor* row_of(Factor* first, size_t row) const {
    return kStride != 0 ? first + row * kStride : opaque(first + row * stride_);
  }

  // Calls body(offset, whether a cache line starts there) for each vector of a row.
  template <class Body>
  HWY_INLINE void for_each_vector(const Body& body) const {
    constexpr size_t kWidth = hn::MaxLanes(Factors());
    if constexpr (kStride != 0) {
      repeat<kStride / kWidth <= 8, kStride, kWidth>([&](size_t k) HWY_ATTR { body(k, false); });
    } else {
      size_t line = 0;
      do {
        repeat<kLine / kWidth <= 2, kLine, kWidth>([&](size_t k)
                                                       HWY_ATTR { body(line + k, k == 0); });
        line = opaque(line + kLine);  // keeps GCC from giving each row a counter of its own
      } while (line < stride_);
    }
  }

  // Sets each of four vectors to partial sums that add up to one rating's score.
  template <size_t kPerItem>
  HWY_INLINE void multiply_four(RatingRun<kPerItem> run, hn::Vec<Sums> (&sums)[4]) const {
    const Factor* p[4];
    const Factor* q[4];
#pragma GCC unroll 4
    for (size_t n = 0; n < 4; ++n) {
      const size_t user = run.users[n];
      const size_t item = run.items[n / kPerItem];
      sums[n] = hn::Zero(Sums());
      if constexpr (Format::kBiased) {
        sums[n] = hn::Add(in_first_lane(Sums(), user_biases_[user]),
                          in_first_lane(Sums(), item_biases_[item]));
      }
      p[n] = row_of(users_, user);
      q[n] = row_of(items_, item);
    }
    for_each_vector([&](size_t k, bool /*starts_line*/) HWY_ATTR {
#pragma GCC unroll 4
      for (size_t n = 0; n < 4; ++n) {
        // Left free, GCC would multiply whole rows first, and spill the products.
        sums[n] = in_register(Format::add_product(sums[n], hn::Load(Factors(), p[n] + k),
                                                  hn::Load(Factors(), q[n] + k)));
      }
    });
  }

  Format format_;
  const size_t stride_;
  Factor* const users_;
  Factor* const items_;
  Number* const user_biases_;
  Number* const item_biases_;
};

// Takes the steps of a block's fans, or of its singles.
//
// One rating at a time is bound by latency: product, horizontal sum, error, broadcast, update. So
// kBatch ratings share one transposing reduction, which makes their errors one vector, and each
// batch is scored before the one before it is applied (software pipelining). An error is thus up to
// 2 kBatch - 1 steps old.
template <class Format, size_t kStride, size_t kPerItem>
class Pipeline {
 public:
  using Step = typename Format::Step;
  using Errors = typename Format::Errors;
  using Number = typename Format::Number;

  Pipeline(const Step& step, const Block& block, const ValueDecoder<Number>& decoder)
      : step_(step),
        block_(block),
        decoder_(decoder),
        first_(kPerItem == 1 ? block.fans * kFanSize : 0),
        size_(kPerItem == 1 ? block.singles : block.fans * kFanSize),
        run_{block.users + first_, block.items + first_ / kFanSize} {}

  // Takes an SGD step for every rating. Batches without weight decay go through the unrolled loop
  // of advance(), and each batch with it goes through apply(). The first batch is the short one, so
  // that all the others are whole.
  Errors run(typename Format::Lumps& lumps) {
    if (size_ == 0) return {};
    size_t due = 0;  // where the batch starts that is scored, and not yet applied
    size_t scored = (size_ - 1) % kBatch + 1;
    Errors errors = score_first(scored);
    while (scored < size_) {
      const size_t most = std::min(size_ - scored, kMostRatingsAtOnce) / kBatch - 1;
      const bool is_regular = scored - due == kBatch && block_.may_read_ahead;
      const size_t plain = kBatch * lumps.skip_plain_batches(is_regular ? most : 0);
      const RatingNumbers<Number> numbers = numbers_of_due();
      decode(scored, plain + kBatch, numbers + kBatch);
      prefetch_columns(scored, plain + kBatch);
      errors += advance(run_ + scored, numbers + kBatch, plain, kBatch);
      apply(due + plain, scored + plain, numbers + plain, lumps);
      std::copy_n((numbers + plain + kBatch).steps(), kBatch, numbers.steps());
      std::copy_n((numbers + plain + kBatch).bias_steps(), kBatch, numbers.bias_steps());
      due = scored + plain;
      scored = due + kBatch;
    }
    apply(due, scored, numbers_of_due(), lumps);
    return errors;
  }

 private:
  static constexpr size_t kBatch = Format::kBatch;

  // The batch that is due comes first in the arrays, and the batches to be scored follow it.
  RatingNumbers<Number> numbers_of_due() { return {numbers_}; }

  HWY_INLINE void decode(size_t at, size_t count, RatingNumbers<Number> numbers) const {
    decoder_.decode(first_ + at, count, numbers.values, Format::converter(step_));
  }

  // Scores the first `count` ratings. Row 0 fills the batch of a run that is shorter than one.
  HWY_INLINE Errors score_first(size_t count) {
    uint16_t users[kBatch] = {};
    uint16_t items[kBatch] = {};
    RatingRun<kPerItem> whole = run_;
    if (size_ < kBatch) {
      std::copy_n(run_.users, count, users);
      std::copy_n(run_.items, count / kPerItem, items);
      std::fill_n(numbers_, kBatch, 0);
      whole = {users, items};
    }
    decode(0, std::min(size_, kBatch), numbers_of_due());
    return advance(whole, numbers_of_due(), 0, count);
  }

  // Scores the batch at `run`, and the `more` ratings after it. Between scoring batch n and batch
  // n + 1, it applies batch n - 1. Only the first `count` ratings of a batch are real.
  HWY_NOINLINE HWY_FLATTEN Errors advance(RatingRun<kPerItem> run, RatingNumbers<Number> numbers,
                                          size_t more, size_t count) const {
    StripeRows<Format, kStride> rows(Format(step_, block_), step_, block_);
    for (const Number* const last = numbers.values + more;; numbers = numbers + kBatch) {
      rows.score(run, numbers, count);
      if (numbers.values == last) return rows.errors();
      const RatingRun<kPerItem> due{run.users - kBatch, run.items - kBatch / kPerItem};
      const RatingRun<kPerItem> later{due.users + kReadAhead, due.items + kReadAhead};
      repeat<kUnrolls && kPerItem != 1, kBatch / kPerItem>([&](size_t entry) HWY_ATTR {
        const size_t at = entry * kPerItem;
        rows.update(RatingRun<kPerItem>{due.users + at, due.items + entry},
                    {numbers.values - kBatch + at},
                    RatingRun<kPerItem>{later.users + at, later.items + entry});
      });
      run = {opaque((run + kBatch).users), opaque((run + kBatch).items)};
    }
  }

  // Updates the rows for one scored batch, which may be short. If it is this batch's turn, the rows
  // also take the weight decay that has built up since the last such batch (see int16::Shrink).
  HWY_NOINLINE HWY_FLATTEN void apply(size_t begin, size_t end, RatingNumbers<Number> numbers,
                                      typename Format::Lumps& lumps) const {
    auto format = lumps.format_for_next_batch(Format(step_, block_));
    const StripeRows<decltype(format), kStride> rows(format, step_, block_);
    const size_t ahead = block_.may_read_ahead ? kReadAhead : 0;
    RatingRun<kPerItem> run = run_ + begin;
#pragma GCC unroll 1
    for (size_t at = 0; at < end - begin; at += kPerItem, run = run + kPerItem) {
      rows.update(run, numbers + at, {run.users + ahead, run.items + ahead});
    }
  }

  // Prefetches the user, item and code columns, because the hardware prefetcher stops at the end of
  // each page.
  HWY_INLINE void prefetch_columns(size_t at, size_t count) const {
    constexpr size_t kAhead = 512;
    prefetch_row(run_.users + at + kAhead, count);
    prefetch_row(run_.items + at / kPerItem + kAhead / 2, count / kPerItem);
    if (block_.codes != nullptr) prefetch_row(block_.codes + first_ + at + kAhead, count);
  }

  alignas(64) Number numbers_[3 * RatingNumbers<Number>::kSize];
  const Step& step_;
  const Block& block_;
  const ValueDecoder<Number>& decoder_;
  size_t first_;  // the run's place in the block
  size_t size_;
  RatingRun<kPerItem> run_;
};

// Takes a step for each rating of a block.
template <class Format, size_t kStride>
typename Format::Errors descend(const typename Format::Step& step, const Block& block) {
  const ValueDecoder decoder(block, Format::levels(step, block));
  typename Format::Lumps lumps(step);
  auto errors = Pipeline<Format, kStride, kFanSize>(step, block, decoder).run(lumps);
  // Prefetches the first item rows of the next block in the columns, which the schedule usually
  // visits next.
  for (size_t at = 0; block.may_read_ahead && at < kReadAhead; ++at) {
    const size_t item = block.next_first_item + block.items[block.fans + block.singles + at];
    const size_t stride = kStride != 0 ? kStride : step.stride;
    prefetch_row_to_write(step.items.vectors + item * stride, stride);
    if constexpr (Format::kBiased) prefetch_to_write(step.items.biases + item);
  }
  return errors += Pipeline<Format, kStride, 1>(step, block, decoder).run(lumps);
}

// The unrolled loop for rows of this length if it is among kStrides, and otherwise `general`.
template <class Format, size_t... kStrides, class Kernel>
Kernel unrolled_or(Kernel general, [[maybe_unused]] uint32_t stride) {
  if constexpr (kUnrolls) {
    ((general = stride == kStrides ? descend<Format, kStrides> : general), ...);
  }
  return general;
}

}  // namespace tilemf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
