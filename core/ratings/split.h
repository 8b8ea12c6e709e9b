#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "core/ratings/ratings.h"

namespace tilemf {

// Says of each rating whether it is held out. Any thread may call it.
using HeldOut = std::function<bool(const Rating&)>;

// A seeded random share: exactly `fraction` of the ratings, rounded, but at least one and not all.
HeldOut random_share(const Ratings& ratings, double fraction, uint64_t seed);

// A pass shows a visitor all ratings once, in batches, from as many threads as it likes.
using RatingVisitor = std::function<void(std::span<const Rating>)>;
using RatingPass = std::function<void(const RatingVisitor&)>;

// The same share of `count` ratings that are not in blocks. It seldom takes more than one pass.
HeldOut random_share(uint64_t count, const RatingPass& pass, double fraction, uint64_t seed);

// Part `fold`, from 0, of the ratings dealt at random into `folds` parts whose sizes differ by at
// most one. There must be a rating for each part.
HeldOut random_fold(const Ratings& ratings, uint32_t fold, uint32_t folds, uint64_t seed);

// A seeded random share of each user's ratings: `fraction` of them, rounded, but never all.
HeldOut share_of_each_user(const Ratings& ratings, double fraction, uint64_t seed);

// Each user's latest `count` ratings, but never all. The seed settles ties in time.
HeldOut latest_of_each_user(const Ratings& ratings, uint32_t count, uint64_t seed);

// All ratings from one moment on, so that the latest `fraction` are among them. Ratings of one time
// stay together, and those of the earliest time are never held out.
HeldOut latest_share(const Ratings& ratings, double fraction);

}  // namespace tilemf
