#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/cancellation.h"
#include "core/ids.h"

namespace tilemf {

// A fan is this many ratings of one item, which the kernels take together.
inline constexpr uint32_t kFanSize = 4;
// Rows are numbered in 16 bits within their stripe.
inline constexpr uint32_t kMaxStripeRows = 1 << 16;
// Ratings with no more distinct values than this are kept as one-byte codes.
inline constexpr size_t kMaxLevels = 256;

// The users, or the items. Stripe s holds rows [stripe_bounds[s], stripe_bounds[s + 1]).
struct Axis {
  const IdList* ids = nullptr;
  std::span<const uint32_t> counts;  // ratings, by row
  std::span<const uint32_t> stripe_bounds;

  uint32_t rows() const { return static_cast<uint32_t>(counts.size()); }
  uint32_t stripes() const { return static_cast<uint32_t>(stripe_bounds.size() - 1); }
};

// Where a block starts in the columns. The next block's start is where it ends.
struct BlockStart {
  uint64_t rating = 0;
  uint64_t item = 0;
};

// The ratings of one user stripe and one item stripe: first the fans, then the single ratings.
struct Block {
  uint32_t first_user = 0;
  uint32_t first_item = 0;
  size_t fans = 0;
  size_t singles = 0;
  const uint16_t* users = nullptr;  // one a rating
  const uint16_t* items = nullptr;  // one a fan, then one a single
  const uint8_t* codes = nullptr;   // one a rating, indexing `values`; or null
  const float* values = nullptr;    // one a rating where there are no codes
  size_t levels = 0;                // how many values the codes index

  size_t size() const { return fans * kFanSize + singles; }
  uint32_t user(size_t at) const { return first_user + users[at]; }
  uint32_t item(size_t at) const {
    return first_item + items[at < fans * kFanSize ? at / kFanSize : at - fans * (kFanSize - 1)];
  }
  float value(size_t at) const { return values[codes != nullptr ? codes[at] : at]; }
};

struct Rating {
  uint32_t user = 0;
  uint32_t item = 0;
  float value = 0;
  int64_t time = 0;  // 0 where the ratings have no times
};

// A view of ratings in blocks, wherever they lie. Every row has a rating, and no pair has two.
// Blocks follow each other by user stripe, and within that by item stripe.
struct Ratings {
  RatingStats stats;
  Axis users;
  Axis items;
  std::span<const BlockStart> block_starts;  // one more than there are blocks
  std::span<const uint16_t> user_column;
  std::span<const uint16_t> item_column;
  std::span<const uint8_t> codes;  // empty where `values` has one entry a rating
  std::span<const float> values;
  // The halves of each rating's time. The high halves are left out where all are 0.
  std::span<const uint32_t> times_low;
  std::span<const uint32_t> times_high;

  uint64_t size() const { return stats.ratings; }
  DataSummary summary() const { return {stats, users.rows(), items.rows()}; }
  bool has_times() const { return !times_low.empty(); }
  int64_t time(uint64_t at) const {
    const uint64_t high = times_high.empty() ? 0 : times_high[at];
    return has_times() ? static_cast<int64_t>(high << 32 | times_low[at]) : 0;
  }

  const BlockStart* start(uint32_t user_stripe, uint32_t item_stripe) const {
    return &block_starts[size_t{user_stripe} * items.stripes() + item_stripe];
  }

  Block block(uint32_t user_stripe, uint32_t item_stripe) const {
    const BlockStart* const at = start(user_stripe, item_stripe);
    const size_t entries = at[1].item - at->item;
    const size_t fans = (at[1].rating - at->rating - entries) / (kFanSize - 1);
    return {.first_user = users.stripe_bounds[user_stripe],
            .first_item = items.stripe_bounds[item_stripe],
            .fans = fans,
            .singles = entries - fans,
            .users = user_column.data() + at->rating,
            .items = item_column.data() + at->item,
            .codes = codes.empty() ? nullptr : codes.data() + at->rating,
            .values = values.data() + (codes.empty() ? at->rating : 0),
            .levels = codes.empty() ? 0 : values.size()};
  }

  // Calls visit(Rating) for each rating of a user stripe, in the stored order.
  template <class Visit>
  void for_each_in_stripe(uint32_t user_stripe, Visit&& visit) const {
    throw_if_cancelled();
    for (uint32_t item_stripe = 0; item_stripe < items.stripes(); ++item_stripe) {
      const Block part = block(user_stripe, item_stripe);
      const uint64_t first = start(user_stripe, item_stripe)->rating;
      for (size_t at = 0; at < part.size(); ++at) {
        visit(Rating{part.user(at), part.item(at), part.value(at), time(first + at)});
      }
    }
  }

  template <class Visit>
  void for_each(Visit&& visit) const {
    for (uint32_t stripe = 0; stripe < users.stripes(); ++stripe) for_each_in_stripe(stripe, visit);
  }
};

}  // namespace tilemf
