#include "parallel/learners/als/entry_rows.h"

#include <bit>
#include <optional>

#include "core/families/als/family.h"
#include "parallel/runtime/threads.h"

namespace tilemf::als {
namespace {

// The bits of a value's code, if there are codes and a word has room for them beside any row.
std::optional<uint32_t> bits_of_codes(const Ratings& ratings, Values values) {
  if (values == Values::kIgnore) return 0;
  if (ratings.codes.empty()) return std::nullopt;
  const auto bits = static_cast<uint32_t>(std::bit_width(ratings.values.size() - 1));
  const uint64_t rows = std::max(ratings.users.rows(), ratings.items.rows());
  return rows << bits <= UINT32_MAX ? std::optional(bits) : std::nullopt;
}

}  // namespace

EntryRows::EntryRows(const Ratings& ratings, const Factorization& model, By by) {
  const Axis& own = by == By::kUser ? ratings.users : ratings.items;
  words_.reset(own.counts, 1, kEntriesBeyond);
  // A thread takes one of this side's stripes, and so has its rows to itself.
  const auto for_each_pair = [&](const auto& visit) {
    for_each_index(own.stripes(), [&](size_t stripe) {
      ratings.for_each_in_stripe(by, static_cast<uint32_t>(stripe), visit);
    });
  };
  const std::optional<uint32_t> bits = bits_of_codes(ratings, model.settings.values);
  if (!bits) {
    values_.reset(own.counts, 1, kEntriesBeyond);
    for_each_pair([&](uint32_t row, uint32_t partner, uint64_t place) {
      words_.push_back(row, partner);
      values_.push_back(row, entry_value(ratings.value(place), model));
    });
    return;
  }
  code_bits_ = *bits;
  for (const float level : ratings.values.first(code_bits_ > 0 ? ratings.values.size() : 1)) {
    levels_.push_back(entry_value(level, model));
  }
  for_each_pair([&, shift = code_bits_, codes = ratings.codes.data()](
                    uint32_t row, uint32_t partner, uint64_t place) {
    words_.push_back(row, shift > 0 ? partner << shift | codes[place] : partner);
  });
}

bool EntryRows::has_codes(const Ratings& ratings, Values values) {
  return bits_of_codes(ratings, values).has_value();
}

}  // namespace tilemf::als
