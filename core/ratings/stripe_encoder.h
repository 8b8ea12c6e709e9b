#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/events/event.h"
#include "core/ratings/ratings.h"

namespace tilemf {

// One user stripe in the order of its blocks. The block starts count from the stripe's own start.
template <class Value>
struct EncodedStripe {
  std::vector<BlockStart> block_starts;  // one for each item stripe
  std::vector<uint16_t> users;
  std::vector<uint16_t> items;
  std::vector<Value> values;
};

// Turns the ratings of a user stripe into blocks. A Value is a float, or its one-byte code. One
// encoder serves one thread, and reuses its memory from stripe to stripe.
template <class Value>
class StripeEncoder {
 public:
  // Takes one user's distinct pairs, and keeps stored(value) of each. The users of a stripe come in
  // order, and count from its start.
  template <class Stored>
  void add(uint32_t user, std::span<const Event> pairs, const Stored& stored) {
    if (entries_.size() < size_ + pairs.size()) entries_.resize(size_ + pairs.size());
    Entry* entry = entries_.data() + size_;
    size_ += pairs.size();
    for (const Event& pair : pairs) {
      *entry++ = {pair.item, {static_cast<uint16_t>(user), stored(pair.value)}};
    }
  }

  // Lays out all that was added, and is then ready for another stripe.
  void finish(std::span<const uint32_t> item_bounds, EncodedStripe<Value>& out);

 private:
  struct Rating {
    uint16_t user;  // within the stripe
    Value value;
  };
  struct Entry {
    uint32_t item;
    Rating rating;
  };
  // All of one item's ratings, which lie together in `sorted_`.
  struct Run {
    uint32_t item;
    uint32_t size;
  };
  struct Fan {
    uint32_t first;  // in `sorted_`
    uint16_t item;   // within its stripe
  };

  // Each of these fills `sorted_`, by item and then by user, and returns its runs.
  std::span<const Run> counting_sort(uint32_t items);
  std::span<const Run> radix_sort(uint32_t items);

  // Appends a block to `out`. Its ratings start at `first`, both there and in `sorted_`. Returns
  // where they end.
  uint32_t arrange_block(std::span<const Run> runs, uint32_t first, uint32_t first_item,
                         EncodedStripe<Value>& out);

  std::vector<Entry> entries_;
  size_t size_ = 0;  // of the entries in use
  std::vector<Entry> half_sorted_;
  std::vector<uint32_t> places_;
  std::vector<Rating> sorted_;
  std::vector<Run> runs_;
  std::vector<Fan> fans_;
  std::vector<Rating> singles_;
  std::vector<uint16_t> single_items_;
};

extern template class StripeEncoder<uint8_t>;
extern template class StripeEncoder<float>;

}  // namespace tilemf
