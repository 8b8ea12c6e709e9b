// The ways of splitting a store's log. Each returns a view of it in which the test side is marked
// as held out. They work on the threads of the current arena, and no result depends on their
// number.
#pragma once

#include "core/events/events.h"
#include "core/random.h"

namespace tilemf {

// A seeded hash of a pair's user and item, which puts all pairs in a random order. The events of a
// repeated pair share it, so a split by this order keeps them on one side.
class PairHash {
 public:
  // Hashes the ids, so the order is the same however the rows are numbered.
  static PairHash of_ids(const Events& events, uint64_t seed);
  // Hashes the row numbers, which is how the runs in checkpoints of versions 1 and 2 were split.
  static PairHash of_rows(const Events& events, uint64_t seed);

  [[gnu::always_inline]] uint64_t operator()(const Event& event) const {
    return mix(mix(users_.get()[event.user] + items_.get()[event.item]) + key_);
  }

 private:
  PairHash(const Events& events, uint64_t seed);

  uint64_t key_;
  std::shared_ptr<uint64_t[]> users_;  // each row's term
  std::shared_ptr<uint64_t[]> items_;
};

// A random share of the pairs: exactly `fraction` of them, rounded, but at least one and not all.
Events random_share(const Events& events, const PairHash& hash, double fraction);

// Deals the pairs at random into two or more parts whose sizes differ by at most one, and returns
// a view for each part. There must be a pair for each.
std::vector<Events> random_folds(const Events& events, const PairHash& hash, uint32_t folds);

// A random share of each user's pairs: `fraction` of them, rounded, but never all.
Events share_of_each_user(const Events& events, const PairHash& hash, double fraction);

// Each user's latest events, but never all: `amount` of them if that is 1 or more, and otherwise
// that share, rounded, and at least one. The hash settles ties in time. Without times, the latest
// are the last in the source.
Events latest_of_each_user(const Events& events, const PairHash& hash, double amount);

// The earliest time and the latest.
std::pair<Time, Time> span_of_times(const Events& events);

// All events from this moment on.
Events from_moment(const Events& events, Time moment);

// All events from the moment on at which the latest `fraction` of them start. Events of one time
// stay together, and those of the earliest time are never held out.
Events latest_share(const Events& events, double fraction);

}  // namespace tilemf
