// Side features: numbers that describe a user or an item, and the linear map from them to its row.
#pragma once

#include <memory>
#include <span>

#include "core/buffer.h"
#include "tilemf/data.h"

namespace tilemf {

// A feature of a row, or a row that has a feature.
struct FeatureEntry {
  uint32_t index = 0;
  float value = 0;
};

// Categories are features as they are. A number is shared between the two nearest of a few knots,
// so its effect is piecewise linear. A year is such a number, found in brackets at a text's end.
// A date is one too, in days since 1970. Its kind records how training read 01/02/2024, if it
// could.
enum class ColumnKind : uint8_t {
  kCategories,
  kNumber,
  kYear,
  kDate,
  kDayFirstDate,
  kMonthFirstDate
};

// How the columns of a table become features. Column c has those from ends[c - 1] to ends[c].
struct FeatureEncoding {
  uint32_t size() const { return keys.size(); }
  uint32_t first_of(uint32_t column) const { return column > 0 ? ends[column - 1] : 0; }

  IdList columns;  // their names; one that is both a number and a category stands twice
  std::vector<ColumnKind> kinds;
  std::vector<uint32_t> ends;
  IdList keys;  // each feature's category, or its knot as text; a column's knots rise
};

// What a row is expected to be, given only its features.
struct FeatureMap {
  // All zeros.
  FeatureMap(std::shared_ptr<const FeatureEncoding> used, uint32_t rank)
      : encoding(std::move(used)), weights((encoding->size() + size_t{1}) * (rank + 1)) {}

  void apply(std::span<const FeatureEntry> features, std::span<float> vector, float& bias) const;

  std::shared_ptr<const FeatureEncoding> encoding;
  Buffer<float> weights;  // factors and then a bias, for each feature and then for the intercept
};

}  // namespace tilemf
