#include "core/ranking/metrics.h"

#include <algorithm>
#include <cmath>

namespace tilemf {

void RankingMeans::add(std::span<const uint32_t> list, std::span<const uint32_t> relevant,
                       uint32_t top) {
  const auto discount = [](size_t at) { return 1 / std::log2(static_cast<double>(at + 2)); };
  double hits = 0;
  double gain = 0;
  for (size_t at = 0; at < list.size(); ++at) {
    if (!std::ranges::binary_search(relevant, list[at])) continue;
    ++hits;
    gain += discount(at);
  }
  double ideal_gain = 0;
  for (size_t at = 0; at < std::min<size_t>(top, relevant.size()); ++at) ideal_gain += discount(at);
  ++users_;
  precision_ += hits / top;
  recall_ += hits / static_cast<double>(relevant.size());
  ndcg_ += gain / ideal_gain;
}

std::vector<Score> RankingMeans::scores(uint32_t top) const {
  const auto users = static_cast<double>(users_);
  return {{{MetricKind::kPrecision, top}, precision_ / users},
          {{MetricKind::kRecall, top}, recall_ / users},
          {{MetricKind::kNdcg, top}, ndcg_ / users}};
}

double RankingMeans::mean(Metric metric) const {
  const std::vector<Score> all = scores(metric.top);
  return std::ranges::find(all, metric, &Score::metric)->value;
}

RankingMeans& RankingMeans::operator+=(const RankingMeans& other) {
  users_ += other.users_;
  precision_ += other.precision_;
  recall_ += other.recall_;
  ndcg_ += other.ndcg_;
  return *this;
}

}  // namespace tilemf
