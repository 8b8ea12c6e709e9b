#include "parallel/train/warm_start.h"

#include <algorithm>
#include <numeric>

#include "core/families/family.h"
#include "parallel/runtime/threads.h"

namespace tilemf {

WarmStart::Rows::Rows(const IdList& old_ids, IdList new_ids)
    : ids(std::move(new_ids)), of_old(IdIndex(ids).find_all(old_ids)) {
  for (uint32_t row = 0; row < old_ids.size(); ++row) {
    if (of_old[row] != kUnknownRow) continue;
    of_old[row] = ids.size();
    ids.push_back(old_ids[row]);
  }
  ids.form = joined(ids.form, old_ids.form);
  counts.resize(ids.size());
}

WarmStart::WarmStart(const TrainedModel& old, const Ratings& ratings)
    : old_(old.model),
      old_held_out_(old.held_out),
      present_(ratings.size()),
      users_(old_.users.ids, *ratings.users.ids),
      items_(old_.items.ids, *ratings.items.ids),
      seen_(merge_seen(old.seen.rows(), ratings)),
      // The old rows were learned around the old mean, so that stays.
      stats_{.ratings = std::reduce(users_.counts.begin(), users_.counts.end(), uint64_t{0}),
             .duplicates = ratings.stats.duplicates,
             .mean = old_.stats.mean,
             .deviation = std::max(old_.stats.deviation, ratings.stats.deviation),
             .min = std::min(old_.stats.min, ratings.stats.min),
             .max = std::max(old_.stats.max, ratings.stats.max),
             .duplicates_summed = ratings.stats.duplicates_summed} {
  if (family_of(old_.settings.model).ranks()) {
    present_ = ratings.size() - old_.stats.ratings;
    stats_ = ratings.stats;
  }
  // A bounded link spans the range, so a wider one would change every prediction.
  if (is_bounded(old_.scoring.link)) {
    stats_.min = old_.stats.min;
    stats_.max = old_.stats.max;
  }
}

uint64_t WarmStart::bytes_for(const TrainedModel& old, const Ratings& ratings) {
  const auto of_side = [](const IdList& old_ids, const IdList& new_ids) {
    constexpr uint64_t kBesidesText =
        32;  // a row's count, old row, and bounds of id and seen items
    return (uint64_t{old_ids.size()} + new_ids.size()) * kBesidesText + old_ids.text.size() +
           new_ids.text.size();
  };
  const Factorization& model = old.model;
  const uint64_t seen = (model.stats.ratings + ratings.size()) * sizeof(uint32_t);
  // The indexes of ids are gone before the seen items are merged.
  const uint64_t index = IdIndex::bytes_for(std::max(ratings.users.rows(), ratings.items.rows()));
  return of_side(model.users.ids, *ratings.users.ids) +
         of_side(model.items.ids, *ratings.items.ids) + std::max(seen, index);
}

// Also sets the counts of both sides.
SparseRows<uint32_t> WarmStart::merge_seen(const SparseRows<uint32_t>& old_seen,
                                           const Ratings& ratings) {
  std::vector<uint32_t>& counts = users_.counts;
  std::ranges::copy(ratings.users.counts, counts.begin());
  for (uint32_t user = 0; user < old_.users.rows(); ++user) {
    counts[users_.of_old[user]] += old_.users.counts[user];
  }
  SparseRows<uint32_t> seen(counts);
  for_each_range(old_seen.rows(), 1024, [&](size_t begin, size_t end) {
    for (size_t user = begin; user < end; ++user) {
      for (const uint32_t item : old_seen[user])
        seen.push_back(users_.of_old[user], items_.of_old[item]);
    }
  });
  for_each_index(ratings.users.stripes(), [&](size_t stripe) {
    ratings.for_each_in_stripe(static_cast<uint32_t>(stripe), [&](const Rating& rating) {
      seen.push_back(rating.user, rating.item);
    });
  });
  for_each_range(counts.size(), 256, [&](size_t begin, size_t end) {
    for (size_t user = begin; user < end; ++user) {
      seen.sort_and_drop_repeats(user);
      counts[user] = static_cast<uint32_t>(seen[user].size());
    }
  });
  for (uint32_t user = 0; user < seen.rows(); ++user) {
    for (const uint32_t item : seen[user]) ++items_.counts[item];
  }
  return seen;
}

SparseRows<uint32_t> WarmStart::join_held_out(SparseRows<uint32_t> more) const {
  if (old_held_out_.rows() == 0 && more.rows() == 0) return more;
  std::vector<uint32_t> counts(users_.ids.size());
  for (uint32_t user = 0; user < more.rows(); ++user)
    counts[user] = static_cast<uint32_t>(more[user].size());
  for (uint32_t user = 0; user < old_held_out_.rows(); ++user) {
    counts[users_.of_old[user]] += static_cast<uint32_t>(old_held_out_[user].size());
  }
  SparseRows<uint32_t> joined(counts);
  for (uint32_t user = 0; user < more.rows(); ++user) {
    for (const uint32_t item : more[user]) joined.push_back(user, item);
  }
  for (uint32_t user = 0; user < old_held_out_.rows(); ++user) {
    for (const uint32_t item : old_held_out_[user])
      joined.push_back(users_.of_old[user], items_.of_old[item]);
  }
  const SparseRows<uint32_t>& trained = seen_.rows();
  for (uint32_t user = 0; user < joined.rows(); ++user) {
    joined.sort_and_drop_repeats(user);
    joined.erase_if(user,
                    [&](uint32_t item) { return std::ranges::binary_search(trained[user], item); });
  }
  return joined;
}

Factorization WarmStart::model_of_zeros(const Settings& settings) const {
  return {settings, stats_, Factors(users_.ids, users_.counts, settings.rank),
          Factors(items_.ids, items_.counts, settings.rank)};
}

void WarmStart::copy_known_rows(Factorization& model) const {
  const auto copy = [](const Factors& from, const Rows& rows, Factors& to) {
    for (uint32_t row = 0; row < from.rows(); ++row) {
      std::copy_n(from.row(row), from.stride, to.row(rows.of_old[row]));
      to.biases[rows.of_old[row]] = from.biases[row];
    }
  };
  copy(old_.users, users_, model.users);
  copy(old_.items, items_, model.items);
}

}  // namespace tilemf
