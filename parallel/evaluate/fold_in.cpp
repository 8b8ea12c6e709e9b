#include "parallel/evaluate/fold_in.h"

#include <algorithm>

#include "core/model/feedback.h"
#include "parallel/evaluate/evaluate.h"

namespace tilemf {

FoldedUsers fold_in(const Factorization& model, const Ratings& ratings,
                    std::span<const uint32_t> item_rows) {
  auto known = rows_by_user<ItemRating>(ratings, [&](const Rating& rating) {
    const uint32_t item = item_rows[rating.item];
    return item != kUnknownRow
               ? std::optional(ItemRating{item, value_for(model, ratings.stats, rating.value)})
               : std::nullopt;
  });
  std::vector<uint32_t> counts(known.rows());
  for (uint32_t user = 0; user < known.rows(); ++user) {
    counts[user] = static_cast<uint32_t>(known[user].size());
  }

  const uint32_t rank = model.settings.rank;
  FoldedUsers users{Factors(*ratings.users.ids, counts, rank), SparseRows<uint32_t>(counts)};
  for_each_index(counts.size(), [&](size_t user) {
    const std::vector<float> solution = family_of(model.settings.model).fold_in(model, known[user]);
    std::copy_n(solution.begin(), rank, users.factors.row(static_cast<uint32_t>(user)));
    users.factors.biases[user] = solution[rank];
    for (const ItemRating& rating : known[user]) users.seen.push_back(user, rating.item);
  });
  users.ratings = std::move(known);
  return users;
}

}  // namespace tilemf
