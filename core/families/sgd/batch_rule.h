// Chooses the SGD loop's batch size for each block.
#pragma once

#include <vector>

#include "core/kernels/sgd.h"
#include "core/model/settings.h"
#include "core/ratings/ratings.h"

namespace tilemf::sgd {

// A batch is scored before the one before it is applied, so a row follows a delayed gradient. That
// oscillates once its steps in one batch add up to its whole error. A block therefore gets narrow
// batches where one row has a large share of the ratings and the learning rate is still high.
class BatchRule {
 public:
  BatchRule(const Settings& settings, const Ratings& ratings);

  BatchSize size_for(uint32_t user_stripe, uint32_t item_stripe, double share_of_rate) const;

 private:
  double gain_;  // the share of its error that one step removes, at the first epoch's rate
  // By stripe: the share of a batch that its busiest row is expected to have.
  std::vector<double> user_shares_;
  std::vector<double> item_shares_;
};

}  // namespace tilemf::sgd
