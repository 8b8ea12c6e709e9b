#include "core/ids.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include <tsl/robin_map.h>

#include "core/number.h"

namespace tilemf {

struct IdIndex::Map : tsl::robin_map<std::string_view, uint32_t> {};

IdIndex::IdIndex(const IdList& ids) : size_(ids.size()), rows_(std::make_unique<Map>()) {
  rows_->reserve(ids.size());
  for (uint32_t row = 0; row < ids.size(); ++row) rows_->emplace(ids[row], row);
}

IdIndex::IdIndex(IdIndex&&) noexcept = default;
IdIndex::~IdIndex() = default;

// Buckets of 32 bytes, a power of two of them, at most half full.
uint64_t IdIndex::bytes_for(uint64_t ids) { return 32 * std::bit_ceil(2 * ids); }

uint32_t IdIndex::find(std::string_view id) const {
  const auto found = rows_->find(id);
  return found == rows_->end() ? kUnknownRow : found->second;
}

std::vector<uint32_t> IdIndex::find_all(const IdList& ids) const {
  std::vector<uint32_t> rows(ids.size());
  for (uint32_t row = 0; row < ids.size(); ++row) rows[row] = find(ids[row]);
  return rows;
}

std::vector<uint32_t> add_missing(IdList& ids, const IdList& more) {
  std::vector<uint32_t> rows = IdIndex(ids).find_all(more);
  for (uint32_t at = 0; at < more.size(); ++at) {
    if (rows[at] != kUnknownRow) continue;
    rows[at] = ids.size();
    ids.push_back(more[at]);
  }
  ids.form = {ids.form.digits_are_text || more.form.digits_are_text,
              std::max(ids.form.matrix_size, more.form.matrix_size)};
  return rows;
}

bool is_in_matrix(const IdList& ids, std::string_view id) {
  const std::optional<uint32_t> number = parse_number<uint32_t>(id);
  return number && *number < ids.form.matrix_size && std::to_string(*number) == id;
}

void sort_by_id(std::span<uint32_t> rows, const IdList& ids) {
  std::vector<std::pair<uint64_t, uint32_t>> numbered(rows.size());
  std::ranges::transform(rows, numbered.begin(), [&](uint32_t row) {
    return std::pair(parse_number<uint64_t>(ids[row]).value_or(UINT64_MAX), row);
  });
  std::ranges::sort(numbered, [&](const auto& a, const auto& b) {
    return a.first != b.first ? a.first < b.first : ids[a.second] < ids[b.second];
  });
  std::ranges::transform(numbered, rows.begin(), [](const auto& entry) { return entry.second; });
}

std::vector<uint32_t> rows_by_id(const IdList& ids) {
  std::vector<uint32_t> rows(ids.size());
  std::iota(rows.begin(), rows.end(), 0);
  sort_by_id(rows, ids);
  return rows;
}

}  // namespace tilemf
