#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/events/event.h"
#include "core/ratings/ratings.h"

namespace tilemf {

// One user stripe in the order of its blocks. The block starts count from the stripe's own start.
struct EncodedStripe {
  std::vector<BlockStart> block_starts;  // one for each item stripe
  std::vector<uint16_t> users;
  std::vector<uint16_t> items;
  std::vector<float> values;
};

// Turns the ratings of a user stripe into blocks. One encoder serves one thread, and reuses its
// memory from stripe to stripe.
class StripeEncoder {
 public:
  // Takes one user's distinct pairs. The users of a stripe come in order, and count from its start.
  void add(uint32_t user, std::span<const Event> pairs);
  // Lays out all that was added, and is then ready for another stripe.
  void finish(std::span<const uint32_t> item_bounds, EncodedStripe& out);

 private:
  struct Entry {
    uint32_t item;
    uint32_t user;  // within the stripe
    float value;
  };

  void sort_by_item(uint32_t items);
  void arrange_block(std::span<const Entry> block, uint32_t first_item, Entry* arranged,
                     std::vector<uint16_t>& items);

  std::vector<Entry> entries_;
  std::vector<Entry> sorted_;
  std::vector<uint32_t> places_;
  std::vector<const Entry*> fans_;
  std::vector<const Entry*> singles_;
};

}  // namespace tilemf
