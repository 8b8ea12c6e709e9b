#include "core/ratings/split.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <mutex>
#include <utility>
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

// The n-th smallest of `count` lots. Lots are uniform, so it lies near the fraction n / count of
// their range, with a standard deviation of at most 1 / (2 sqrt(count)). A pass keeps the lots
// within three of those, and counts the ones below. If that misses, the next pass looks further.
uint64_t nth_lot(uint64_t count, const RatingPass& pass, uint64_t key, uint64_t n) {
  const auto lot_at = [](double share) {
    return share >= 1 ? UINT64_MAX : static_cast<uint64_t>(std::max(share, 0.0) * 0x1p64);
  };
  const double expected = static_cast<double>(n) / static_cast<double>(count);
  for (double reach = 1.5 / std::sqrt(static_cast<double>(count));; reach *= 4) {
    const uint64_t low = lot_at(expected - reach);
    const uint64_t width = lot_at(expected + reach) - low;
    std::mutex mutex;
    uint64_t below = 0;
    std::vector<uint64_t> near;
    pass([&, low, width, key](std::span<const Rating> batch) {
      uint64_t batch_below = 0;
      std::vector<uint64_t> batch_near;
      for (const Rating& rating : batch) {
        const uint64_t lot = lot_of(rating, key);
        batch_below += lot < low;
        if (lot - low <= width) batch_near.push_back(lot);
      }
      const std::scoped_lock lock(mutex);
      below += batch_below;
      near.insert(near.end(), batch_near.begin(), batch_near.end());
    });
    if (n < below || n - below >= near.size()) continue;
    const auto nth = near.begin() + static_cast<ptrdiff_t>(n - below);
    std::ranges::nth_element(near, nth);
    return *nth;
  }
}

RatingPass pass_over(const Ratings& ratings) {
  return [&ratings](const RatingVisitor& visit) {
    std::vector<Rating> batch(1024);
    size_t size = 0;
    ratings.for_each([&](const Rating& rating) {
      if (size == batch.size()) visit({batch.data(), std::exchange(size, 0)});
      batch[size++] = rating;
    });
    visit({batch.data(), size});
  };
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

uint64_t held_out_count(uint64_t count, double fraction) {
  if (count < 2) throw DataError("one rating cannot be split: give at least two");
  return std::clamp<uint64_t>(rounded_share(count, fraction), 1, count - 1);
}

// Of a user with n ratings, the count_of(n) with the lowest place(rating), but never all.
template <class Place, class CountOf>
HeldOut first_of_each_user(const Ratings& ratings, const Place& place, const CountOf& count_of) {
  using Key = decltype(place(Rating{}));
  std::vector<Key> bounds;
  SparseRows<Key> places;
  for (uint32_t stripe = 0; stripe < ratings.users.stripes(); ++stripe) {
    gather_by_user(ratings, stripe, places, place);
    for (uint32_t user = 0; user < places.rows(); ++user) {
      const std::span<Key> own = places.room(user);
      Key* const bound = &own[std::min(count_of(own.size()), own.size() - 1)];
      std::nth_element(own.data(), bound, own.data() + own.size());
      bounds.push_back(*bound);
    }
  }
  return [place, bounds](const Rating& rating) { return place(rating) < bounds[rating.user]; };
}

}  // namespace

HeldOut random_share(uint64_t count, const RatingPass& pass, double fraction, uint64_t seed) {
  const uint64_t key = stream_key(seed, Purpose::kSplit);
  const uint64_t bound = nth_lot(count, pass, key, held_out_count(count, fraction));
  return [=](const Rating& rating) { return lot_of(rating, key) < bound; };
}

HeldOut random_share(const Ratings& ratings, double fraction, uint64_t seed) {
  return random_share(ratings.size(), pass_over(ratings), fraction, seed);
}

HeldOut random_fold(const Ratings& ratings, uint32_t fold, uint32_t folds, uint64_t seed) {
  const uint64_t key = stream_key(seed, Purpose::kSplit);
  const auto lot = [key](const Rating& rating) { return lot_of(rating, key); };
  const auto start = [&](uint64_t part) {
    return ratings.size() / folds * part + std::min(part, ratings.size() % folds);
  };
  const uint64_t first = nth_lot(ratings.size(), pass_over(ratings), key, start(fold));
  const uint64_t last = nth_lot(ratings.size(), pass_over(ratings), key, start(fold + 1) - 1);
  return [=](const Rating& rating) { return lot(rating) >= first && lot(rating) <= last; };
}

HeldOut share_of_each_user(const Ratings& ratings, double fraction, uint64_t seed) {
  const uint64_t key = stream_key(seed, Purpose::kSplit);
  return first_of_each_user(
      ratings, [key](const Rating& rating) { return lot_of(rating, key); },
      [fraction](uint64_t own) { return rounded_share(own, fraction); });
}

HeldOut latest_of_each_user(const Ratings& ratings, uint32_t count, uint64_t seed) {
  struct Age {
    int64_t time_reversed;
    uint64_t lot;
    // NOLINTNEXTLINE(modernize-use-nullptr): it takes the 0 that orderings compare with for one.
    auto operator<=>(const Age&) const = default;
  };
  const uint64_t key = stream_key(seed, Purpose::kSplit);
  return first_of_each_user(
      ratings,
      [key](const Rating& rating) {
        return Age{~rating.time, lot_of(rating, key)};
      },
      [count](uint64_t /*own*/) { return uint64_t{count}; });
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
      nth_place(ratings, ratings.size() - held_out_count(ratings.size(), fraction), place);
  return [=](const Rating& rating) { return place(rating) >= bound && rating.time > earliest; };
}

}  // namespace tilemf
