#include "io/model/old_pairs.h"

#include "core/model/feedback.h"
#include "io/store/build_store.h"

namespace tilemf {
namespace {

// Adds the `fresh` ids that `ids` lacks, and returns the row of each.
std::vector<uint32_t> add_ids(IdList& ids, const IdList& fresh) {
  std::vector<uint32_t> rows = IdIndex(ids).find_all(fresh);
  ids.form = joined(ids.form, fresh.form);
  for (uint32_t at = 0; at < rows.size(); ++at) {
    if (rows[at] != kUnknownRow) continue;
    rows[at] = ids.size();
    ids.push_back(fresh[at]);
  }
  return rows;
}

}  // namespace

bool adds_to_old_values(const Factorization& old, const RatingStats& fresh,
                        std::optional<Duplicates> asked) {
  return old.settings.values == Values::kCounts &&
         (asked ? asked == Duplicates::kSum : !fresh.has_values);
}

Store with_old_pairs(const TrainedModel& old, const Ratings& fresh, bool adds,
                     const Workspace& workspace) {
  const Factorization& model = old.model;
  RatingLog log(workspace);
  const bool has_values = model.stats.has_values || fresh.stats.has_values;
  log.set_rule({has_values, adds, "the old and the new pairs"});
  // Of a repeated pair the later line is kept, and a bare pair should not replace a rating.
  uint64_t batches = fresh.stats.has_values ? 0 : fresh.users.stripes();
  std::vector<Rating> batch;
  SparseRows<uint32_t> items;
  SparseRows<float> values;
  for (size_t part = 0; part < old.seen.parts(); ++part) {
    throw_if_cancelled();
    batch.clear();
    old.seen.visit(part, items, [&](uint32_t user, std::span<const uint32_t> row) {
      for (const uint32_t item : row) batch.push_back({user, item, 1});
    });
    if (size_t at = 0; keeps_values(model.settings)) {
      old.seen.visit(part, values, [&](uint32_t /*user*/, std::span<const float> row) {
        for (const float value : row) batch[at++].value = value;
      });
    }
    log.append(batches++, batch, /*has_times=*/false);
  }

  if (!fresh.stats.has_values) batches = 0;
  IdList user_ids = model.users.ids;
  IdList item_ids = model.items.ids;
  const std::vector<uint32_t> user_rows = add_ids(user_ids, *fresh.users.ids);
  const std::vector<uint32_t> item_rows = add_ids(item_ids, *fresh.items.ids);
  for (uint32_t stripe = 0; stripe < fresh.users.stripes(); ++stripe) {
    batch.clear();
    fresh.for_each_in_stripe(stripe, [&](const Rating& rating) {
      batch.push_back({user_rows[rating.user], item_rows[rating.item],
                       value_for(model, fresh.stats, rating.value)});
    });
    log.append(batches++, batch, /*has_times=*/false);
  }
  return build_store(std::move(log), user_ids, item_ids);
}

}  // namespace tilemf
