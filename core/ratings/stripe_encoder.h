#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/ratings/ratings.h"

namespace tilemf {

// One user stripe in the order of its blocks. The block starts count from the stripe's own start.
struct EncodedStripe {
  std::vector<BlockStart> block_starts;  // one for each item stripe
  std::vector<uint16_t> users;
  std::vector<uint16_t> items;
  std::vector<float> values;
  std::vector<int64_t> times;   // if the ratings have any
  std::vector<Rating> repeats;  // for each rating that was dropped, one of the same pair
};

// Turns the ratings of a user stripe into blocks. One encoder serves one thread, and reuses its
// memory from stripe to stripe.
class StripeEncoder {
 public:
  // `ratings` come in the order of their source. Of a repeated pair the one with the latest time
  // stays, and of those the last.
  void encode(std::span<const Rating> ratings, bool has_times, uint32_t first_user, uint32_t users,
              std::span<const uint32_t> item_bounds, EncodedStripe& out);

 private:
  struct Entry {
    uint32_t item;
    uint32_t user;    // within the stripe
    uint32_t source;  // index into `ratings`; or, where they have no times, the value's bits
  };

  void sort_by_user(std::span<const Rating> ratings, bool has_times, uint32_t first_user,
                    uint32_t users);
  void sort_by_item(uint32_t items);
  void drop_repeats(std::span<const Rating> timed, uint32_t first_user,
                    std::vector<Rating>& repeats);
  void arrange_block(std::span<const Entry> block, uint32_t first_item, Entry* arranged,
                     std::vector<uint16_t>& items);

  std::vector<Entry> entries_;
  std::vector<Entry> sorted_;
  std::vector<uint32_t> places_;
  std::vector<const Entry*> fans_;
  std::vector<const Entry*> singles_;
};

}  // namespace tilemf
