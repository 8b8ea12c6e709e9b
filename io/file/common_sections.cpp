#include "io/file/common_sections.h"

#include <algorithm>

#include "core/limits.h"
#include "io/source/encoding.h"

namespace tilemf {

void write_ids(ContainerWriter& file, const std::string& side, const IdList& ids) {
  file.add(side + ".id.bounds", ids.bounds);
  file.add(side + ".id.text", ids.text);
}

IdList read_ids(const Container& file, const std::string& side) {
  const std::string name = side + ".id.bounds";
  const auto bounds = file.array<uint64_t>(name);
  const std::string_view text = file.text(side + ".id.text");
  const auto misfit = [&](uint64_t begin, uint64_t end) {
    return end <= begin || end > text.size() || end - begin > kMaxIdBytes ||
           !is_utf8(text.substr(begin, end - begin));
  };
  file.require(bounds.size() >= 2 && bounds.size() - 1 <= kMaxRows && bounds.front() == 0 &&
                   bounds.back() == text.size() &&
                   std::ranges::adjacent_find(bounds, misfit) == bounds.end(),
               name);
  return {{bounds.begin(), bounds.end()}, std::string(text)};
}

constexpr size_t kStatsBytes = offsetof(RatingStats, has_values);

void write_stats(ContainerWriter& file, const RatingStats& stats) {
  file.add("stats", std::span(reinterpret_cast<const char*>(&stats), kStatsBytes));
}

RatingStats read_stats(const Container& file) {
  RatingStats stats;
  std::ranges::copy(file.array<char>("stats", kStatsBytes), reinterpret_cast<char*>(&stats));
  file.require(stats.ratings > 0 && stats.ratings <= kMaxRatings &&
                   stats.min >= -kMaxRatingMagnitude && stats.max <= kMaxRatingMagnitude &&
                   stats.mean >= stats.min && stats.mean <= stats.max && stats.deviation >= 0 &&
                   stats.deviation <= 2.0 * kMaxRatingMagnitude,
               "stats");
  return stats;
}

}  // namespace tilemf
