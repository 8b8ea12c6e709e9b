#include "parallel/train/warm_start.h"

#include <algorithm>
#include <atomic>

#include "parallel/runtime/threads.h"

namespace tilemf {

WarmStart::Rows::Rows(const IdList& old_ids, IdList new_ids)
    : ids(std::move(new_ids)), of_old(IdIndex(ids).find_all(old_ids)) {
  for (uint32_t row = 0; row < old_ids.size(); ++row) {
    if (of_old[row] != kUnknownRow) continue;
    of_old[row] = ids.size();
    ids.push_back(old_ids[row]);
  }
  counts.resize(ids.size());
}

WarmStart::WarmStart(const Model& old, const RatedItems& old_rated, const Ratings& ratings)
    : old_(old),
      present_(ratings.size()),
      users_(old.users.ids, *ratings.users.ids),
      items_(old.items.ids, *ratings.items.ids) {
  merge_rated(old_rated, ratings);
  // The old rows were learned around the old mean, so that stays.
  stats_ = {.ratings = rated_items_.size(),
            .duplicates = ratings.stats.duplicates,
            .mean = old.stats.mean,
            .deviation = std::max(old.stats.deviation, ratings.stats.deviation),
            .min = std::min(old.stats.min, ratings.stats.min),
            .max = std::max(old.stats.max, ratings.stats.max)};
}

void WarmStart::merge_rated(const RatedItems& old_rated, const Ratings& ratings) {
  // Each user gets room for both lists, which is closed up once the repeats are gone.
  std::vector<uint32_t>& counts = users_.counts;
  std::ranges::copy(ratings.users.counts, counts.begin());
  for (uint32_t user = 0; user < old_.users.rows(); ++user) {
    counts[users_.of_old[user]] += old_.users.counts[user];
  }
  const std::vector<uint64_t> room = bounds_of(counts);
  std::vector<uint64_t> ends = room;
  rated_items_.resize(room.back());
  uint32_t* const items = rated_items_.data();
  for (uint32_t user = 0; user < old_.users.rows(); ++user) {
    uint64_t& end = ends[users_.of_old[user]];
    for (const uint32_t item : old_rated.of(user)) items[end++] = items_.of_old[item];
  }
  for_each_index(ratings.users.stripes(), [&](size_t stripe) {
    ratings.for_each_in_stripe(static_cast<uint32_t>(stripe), [&](const Rating& rating) {
      items[ends[rating.user]++] = rating.item;
    });
  });
  for_each_range(counts.size(), 256, [&](size_t begin, size_t end) {
    for (size_t user = begin; user < end; ++user) {
      uint32_t* const first = items + room[user];
      std::sort(first, items + ends[user]);
      counts[user] = static_cast<uint32_t>(std::unique(first, items + ends[user]) - first);
    }
  });

  size_t kept = 0;
  for (size_t user = 0; user < counts.size(); ++user) {
    for (const uint32_t item : std::span(items + room[user], counts[user])) {
      items[kept++] = item;
      ++items_.counts[item];
    }
  }
  rated_items_.resize(kept);
  rated_ = {bounds_of(counts), rated_items_};
}

Model WarmStart::model_of_zeros(const Settings& settings) const {
  Model model;
  model.settings = settings;
  model.stats = stats_;
  model.users = Factors(users_.ids, users_.counts, settings.rank);
  model.items = Factors(items_.ids, items_.counts, settings.rank);
  return model;
}

void WarmStart::copy_known_rows(Model& model) const {
  const auto copy = [](const Factors& from, const Rows& rows, Factors& to) {
    for (uint32_t row = 0; row < from.rows(); ++row) {
      std::copy_n(from.row(row), from.stride, to.row(rows.of_old[row]));
      to.biases[rows.of_old[row]] = from.biases[row];
    }
  };
  copy(old_.users, users_, model.users);
  copy(old_.items, items_, model.items);
}

uint64_t WarmStart::count_shared_pairs(const TestSet& test) const {
  std::atomic<uint64_t> shared = 0;
  for_each_index(test.ratings().users.stripes(), [&](size_t stripe) {
    uint64_t found = 0;
    test.ratings().for_each_in_stripe(static_cast<uint32_t>(stripe), [&](const Rating& rating) {
      const uint32_t user = test.model_user(rating.user);
      if (user == kUnknownRow) return;
      found += int{std::ranges::binary_search(rated_.of(user), test.model_item(rating.item))};
    });
    shared += found;
  });
  return shared;
}

}  // namespace tilemf
