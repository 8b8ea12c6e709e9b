#include "core/ranking/top_list.h"

#include <algorithm>
#include <functional>
#include <span>

namespace tilemf {
namespace {

// Puts one of these distinct keys at its place in falling order, with the larger ones before it,
// and returns that place.
size_t split_keys(std::span<uint64_t> keys) {
  uint64_t& first = keys.front();
  uint64_t& middle = keys[keys.size() / 2];
  uint64_t& last = keys.back();
  // The median of three, by minima and maxima, which compile without branches.
  if (keys.size() > 2) {
    const uint64_t low = std::min(first, middle);
    const uint64_t high = std::max(first, middle);
    middle = std::min(low, last);
    first = std::max(high, last);
    last = std::max(low, std::min(high, last));
  }
  const uint64_t pivot = last;
  size_t larger = 0;
  for (uint64_t& key : keys.first(keys.size() - 1)) {
    const uint64_t own = key;
    key = keys[larger];
    keys[larger] = own;
    larger += own > pivot;
  }
  std::swap(keys[larger], last);
  return larger;
}

// Sorts the best `wanted` keys. Few are placed by counting the larger ones, again without a branch.
void sort_keys(std::span<uint64_t> keys, size_t wanted, int splits_left = 64) {
  constexpr size_t kFew = 12;
  while (keys.size() > kFew) {
    // Some orders defeat a median of three.
    if (splits_left-- == 0) return std::sort(keys.begin(), keys.end(), std::greater());
    const size_t place = split_keys(keys);
    if (place + 1 < wanted) sort_keys(keys.subspan(place + 1), wanted - place - 1, splits_left);
    keys = keys.first(place);
  }
  uint64_t few[kFew] = {};
  std::ranges::copy(keys, few);
  for (const uint64_t key : std::span(few, keys.size())) {
    size_t larger = 0;
#pragma GCC unroll 12
    for (const uint64_t other : few) larger += other > key;
    keys[larger] = key;
  }
}

}  // namespace

void TopList::keep_at_most(size_t most) {
  // The keys before `settled` are better than all the others.
  size_t settled = 0;
  while (true) {
    const size_t through = settled + split_keys(std::span(keys_).subspan(settled)) + 1;
    if (through < length_) {
      settled = through;
    } else if (through > most) {
      keys_.resize(through - 1);
    } else {
      keys_.resize(through);
      floor_ = score_of(keys_.back());
      return;
    }
  }
}

Ranking TopList::finish(const std::vector<uint32_t>& candidates) && {
  sort_keys(keys_, length_);
  Ranking list(std::min(length_, keys_.size()));
  for (size_t at = 0; at < list.size(); ++at) {
    list[at] = {candidates[~static_cast<uint32_t>(keys_[at])], score_of(keys_[at])};
  }
  return list;
}

}  // namespace tilemf
