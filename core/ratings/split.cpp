#include "core/ratings/split.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "core/error.h"
#include "core/random.h"
#include "core/ratings/sparse_rows.h"

namespace tilemf {
namespace {

// A pair's place in a seeded random order. mix is a bijection, so no two pairs tie.
uint64_t lot_of(const Rating& rating, uint64_t key) {
  return mix(mix(uint64_t{rating.user} << 32 | rating.item) + key);
}

// The n-th smallest place(rating), in two passes and little memory: its top bits first, then the
// rest.
template <class Place>
uint64_t nth_place(const Ratings& ratings, uint64_t n, const Place& place) {
  constexpr int kShift = 52;
  std::vector<uint64_t> counts(size_t{1} << (64 - kShift));
  ratings.for_each([&](const Rating& rating) { ++counts[place(rating) >> kShift]; });
  uint64_t bucket = 0;
  while (n >= counts[bucket]) n -= counts[bucket++];

  std::vector<uint64_t> places;
  ratings.for_each([&](const Rating& rating) {
    if (const uint64_t at = place(rating); at >> kShift == bucket) places.push_back(at);
  });
  std::ranges::sort(places);
  return places[n];
}

uint64_t rounded_share(uint64_t count, double fraction) {
  return static_cast<uint64_t>(std::round(fraction * static_cast<double>(count)));
}

uint64_t held_out_count(const Ratings& ratings, double fraction) {
  if (ratings.size() < 2) throw DataError("one rating cannot be split: give at least two");
  return std::clamp<uint64_t>(rounded_share(ratings.size(), fraction), 1, ratings.size() - 1);
}

}  // namespace

HeldOut random_share(const Ratings& ratings, double fraction, uint64_t seed) {
  const uint64_t key = stream_key(seed, Purpose::kSplit);
  const auto lot = [key](const Rating& rating) { return lot_of(rating, key); };
  const uint64_t bound = nth_place(ratings, held_out_count(ratings, fraction), lot);
  return [=](const Rating& rating) { return lot(rating) < bound; };
}

HeldOut random_fold(const Ratings& ratings, uint32_t fold, uint32_t folds, uint64_t seed) {
  const uint64_t key = stream_key(seed, Purpose::kSplit);
  const auto lot = [key](const Rating& rating) { return lot_of(rating, key); };
  const auto start = [&](uint64_t part) {
    return ratings.size() / folds * part + std::min(part, ratings.size() % folds);
  };
  const uint64_t first = nth_place(ratings, start(fold), lot);
  const uint64_t last = nth_place(ratings, start(fold + 1) - 1, lot);
  return [=](const Rating& rating) { return lot(rating) >= first && lot(rating) <= last; };
}

HeldOut share_of_each_user(const Ratings& ratings, double fraction, uint64_t seed) {
  const uint64_t key = stream_key(seed, Purpose::kSplit);
  const auto lot = [key](const Rating& rating) { return lot_of(rating, key); };
  std::vector<uint64_t> bounds;
  SparseRows<uint64_t> lots;
  for (uint32_t stripe = 0; stripe < ratings.users.stripes(); ++stripe) {
    gather_by_user(ratings, stripe, lots, lot);
    for (uint32_t user = 0; user < lots.rows(); ++user) {
      const std::span<uint64_t> own = lots.room(user);
      uint64_t* const bound = &own[std::min(rounded_share(own.size(), fraction), own.size() - 1)];
      std::nth_element(own.data(), bound, own.data() + own.size());
      bounds.push_back(*bound);
    }
  }
  return [lot, bounds](const Rating& rating) { return lot(rating) < bounds[rating.user]; };
}

HeldOut latest_share(const Ratings& ratings, double fraction) {
  int64_t earliest = INT64_MAX;
  int64_t latest = INT64_MIN;
  ratings.for_each([&](const Rating& rating) {
    earliest = std::min(earliest, rating.time);
    latest = std::max(latest, rating.time);
  });
  // Times are spread over all 64 bits, so that their top bits tell them apart.
  const auto since = [earliest](int64_t time) { return static_cast<uint64_t>(time) - earliest; };
  const int shift = std::countl_zero(since(latest) | 1);
  const auto place = [=](const Rating& rating) { return since(rating.time) << shift; };
  const uint64_t bound =
      nth_place(ratings, ratings.size() - held_out_count(ratings, fraction), place);
  return [=](const Rating& rating) { return place(rating) >= bound && rating.time > earliest; };
}

}  // namespace tilemf
