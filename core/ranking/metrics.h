#pragma once

#include <cstdint>
#include <span>

#include "tilemf/metric.h"

namespace tilemf {

// Ranking metrics with binary relevance, as means over users.
class RankingMeans {
 public:
  // Adds a user. `list` has up to `top` items, best first. `relevant` is sorted and not empty.
  void add(std::span<const uint32_t> list, std::span<const uint32_t> relevant, uint32_t top);
  RankingMeans& operator+=(const RankingMeans& other);

  uint64_t users() const { return users_; }
  // These are NaN without users. The second gives precision, recall and NDCG.
  double mean(Metric metric) const;
  std::vector<Score> scores(uint32_t top) const;

 private:
  uint64_t users_ = 0;
  double precision_ = 0;
  double recall_ = 0;
  double ndcg_ = 0;
};

}  // namespace tilemf
