#include "parallel/evaluate/fold_in.h"

#include <algorithm>

#include "core/model/solve_user.h"
#include "parallel/runtime/threads.h"

namespace tilemf {

NewUsers fold_in(const Model& model, const Ratings& ratings) {
  const std::vector<uint32_t> model_items = IdIndex(model.items.ids).find_all(*ratings.items.ids);
  std::vector<uint32_t> counts(ratings.users.rows());
  ratings.for_each([&](const Rating& rating) {
    if (model_items[rating.item] != kUnknownRow) ++counts[rating.user];
  });

  const uint32_t rank = model.settings.rank;
  const std::vector<uint64_t> bounds = bounds_of(counts);
  NewUsers users{Factors(*ratings.users.ids, counts, rank), std::vector<uint32_t>(bounds.back())};
  std::vector<float> values(bounds.back());
  std::vector<uint64_t> ends = bounds;
  ratings.for_each([&](const Rating& rating) {
    if (model_items[rating.item] == kUnknownRow) return;
    const uint64_t at = ends[rating.user]++;
    users.items[at] = model_items[rating.item];
    values[at] = rating.value;
  });

  for_each_index(counts.size(), [&](size_t user) {
    const std::vector<float> solution =
        solve_user(model, std::span(users.items).subspan(bounds[user], counts[user]),
                   std::span(values).subspan(bounds[user], counts[user]));
    std::copy_n(solution.begin(), rank, users.factors.row(static_cast<uint32_t>(user)));
    users.factors.biases[user] = solution[rank];
  });
  return users;
}

}  // namespace tilemf
