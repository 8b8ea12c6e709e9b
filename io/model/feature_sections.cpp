#include "io/model/feature_sections.h"

#include "core/model/factorization.h"
#include "core/number.h"

namespace tilemf {
namespace {

bool is_sound_column(const FeatureEncoding& encoding, uint32_t column) {
  const uint32_t first = encoding.first_of(column);
  const uint32_t end = encoding.ends[column];
  if (end <= first || end > encoding.size() || encoding.kinds[column] > ColumnKind::kMonthFirstDate)
    return false;
  if (encoding.kinds[column] == ColumnKind::kCategories) return true;
  float last = -INFINITY;
  for (uint32_t at = first; at < end; ++at) {
    const std::optional<float> knot = parse_number<float>(encoding.keys[at]);
    if (!(knot > last)) return false;
    last = *knot;
  }
  return true;
}

}  // namespace

void write_feature_map(ContainerWriter& file, const std::string& side, const FeatureMap& map) {
  write_ids(file, side + ".column", map.encoding->columns);
  file.add(side + ".column.kinds", map.encoding->kinds);
  file.add(side + ".column.ends", map.encoding->ends);
  write_ids(file, side + ".feature", map.encoding->keys);
  file.add(side + ".map", map.weights);
}

std::optional<FeatureMap> read_feature_map(const Container& file, const std::string& side,
                                           uint32_t rank) {
  if (!file.has(side + ".map")) return std::nullopt;
  IdList columns = read_ids(file, side + ".column");
  const auto kinds = file.array<ColumnKind>(side + ".column.kinds", columns.size());
  const auto ends = file.array<uint32_t>(side + ".column.ends", columns.size());
  const auto encoding =
      std::make_shared<const FeatureEncoding>(FeatureEncoding{std::move(columns),
                                                              {kinds.begin(), kinds.end()},
                                                              {ends.begin(), ends.end()},
                                                              read_ids(file, side + ".feature")});
  for (uint32_t column = 0; column < ends.size(); ++column) {
    file.require(is_sound_column(*encoding, column), side + ".column.ends");
  }
  const auto weights =
      file.array<float>(side + ".map", (encoding->size() + uint64_t{1}) * (rank + 1));
  file.require(
      std::ranges::all_of(weights, [](float weight) { return std::abs(weight) <= kMaxParameter; }),
      side + ".map");
  FeatureMap map(encoding, rank);
  std::ranges::copy(weights, map.weights.begin());
  return map;
}

}  // namespace tilemf
