#pragma once

#include "core/ranking/metrics.h"
#include "core/ranking/recommender.h"
#include "parallel/evaluate/evaluate.h"

namespace tilemf {

struct RankingQuality {
  RankingMeans model;
  RankingMeans popular;  // lists of the most rated items that each user has not rated
};

// Judges the lists of the known users who have a relevant item: one that they rated `relevant_from`
// or higher in the test set, and not at all in training. An item that the model does not know is a
// miss. The result does not depend on the number of threads.
RankingQuality evaluate_ranking(const Recommender& recommender, const UserView& view,
                                const TestSet& test, uint32_t top, float relevant_from);

// The memory that this takes.
uint64_t bytes_to_evaluate_ranking(const TestSet& test);

}  // namespace tilemf
