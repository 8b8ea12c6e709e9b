#pragma once

#include <cstdint>
#include <span>

#include "core/ratings/ratings.h"

namespace tilemf {

// All that training reads for a range of user stripes: one unbroken piece of each column.
struct StripeColumns {
  std::span<const uint16_t> users;
  std::span<const uint16_t> items;
  std::span<const uint8_t> codes;
  std::span<const float> values;  // with codes, the whole table that they index
};

StripeColumns stripe_columns(const Ratings& ratings, uint32_t first, uint32_t end);

// Has the system start reading whatever of a user stripe is not in memory, and does not wait.
// Page faults alone would wait for the disk at every step through its columns.
void read_ahead(const Ratings& ratings, uint32_t user_stripe);

}  // namespace tilemf
