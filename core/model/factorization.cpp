#include "core/model/factorization.h"

#include "core/families/family.h"

namespace tilemf {

Factors::Factors(IdList row_ids, std::span<const uint32_t> row_counts, uint32_t rank)
    : ids(std::move(row_ids)),
      counts(row_counts.begin(), row_counts.end()),
      stride(stride_for(rank)),
      vectors(size_t{rows()} * stride),
      biases(rows()) {}

Scoring Scoring::of_ratings(const RatingStats& stats, Link link, bool adds_mean) {
  const auto mean = static_cast<float>(stats.mean);
  return {link, adds_mean ? mean : 0, mean, stats.min, stats.max};
}

Factorization::Factorization(const Settings& chosen, const RatingStats& of_ratings,
                             Factors user_rows, Factors item_rows)
    : settings(chosen),
      stats(of_ratings),
      scoring(family_of(chosen.model).scoring(chosen, of_ratings)),
      users(std::move(user_rows)),
      items(std::move(item_rows)) {
  for (const ExtraShape& shape : family_of(chosen.model).extra_shapes(chosen, items.rows())) {
    extras.push_back({shape, Buffer<float>(shape.size)});
  }
}

Factorization::Factorization(const Settings& chosen, const Ratings& ratings)
    : Factorization(chosen, ratings.stats, {*ratings.users.ids, ratings.users.counts, chosen.rank},
                    {*ratings.items.ids, ratings.items.counts, chosen.rank}) {}

RunState Factorization::parameters() {
  RunState parts{{"user.vectors", users.vectors},
                 {"user.biases", users.biases},
                 {"item.vectors", items.vectors},
                 {"item.biases", items.biases}};
  for (ExtraArray& extra : extras) parts.emplace_back(std::string(extra.shape.name), extra.values);
  return parts;
}

}  // namespace tilemf
