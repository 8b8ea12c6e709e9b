#include "io/store/census.h"

#include <algorithm>

namespace tilemf {
namespace {

void make_room(std::vector<uint32_t>& counts, uint32_t number) {
  if (number >= counts.size()) counts.resize(size_t{number} + number / 4 + 1);
}

void add_counts(std::vector<uint64_t>& totals, const std::vector<uint32_t>& counts) {
  for (size_t at = 0; at < std::min(totals.size(), counts.size()); ++at) totals[at] += counts[at];
}

}  // namespace

RecordFormat CensusTaker::add(std::span<const Rating> batch, bool has_times) {
  uint32_t last_user = 0;
  uint32_t last_item = 0;
  RatingRange range;
  for (const Rating& rating : batch) {
    last_user = std::max(last_user, rating.user);
    last_item = std::max(last_item, rating.item);
    range.add(rating);
  }
  Counts& counts = counts_.local();
  make_room(counts.users, last_user);
  make_room(counts.items, last_item);
  for (const Rating& rating : batch) {
    ++counts.users[rating.user];
    ++counts.items[rating.item];
    counts.values.insert(rating.value);
  }
  counts.ratings += batch.size();
  counts.range.merge(range);
  counts.has_times |= has_times;
  return {last_user + 1, last_item + 1, range, has_times};
}

Census CensusTaker::finish(uint32_t users, uint32_t items) {
  Census census;
  census.user_counts.resize(users);
  census.item_counts.resize(items);
  ValueCodes values;
  for (const Counts& counts : counts_) {
    census.ratings += counts.ratings;
    add_counts(census.user_counts, counts.users);
    add_counts(census.item_counts, counts.items);
    values.merge(counts.values);
    census.range.merge(counts.range);
    census.has_times |= counts.has_times;
  }
  counts_.clear();
  census.levels = values.levels();
  return census;
}

}  // namespace tilemf
