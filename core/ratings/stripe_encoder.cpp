#include "core/ratings/stripe_encoder.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace tilemf {

void StripeEncoder::add(uint32_t user, std::span<const Event> pairs) {
  entries_.resize(entries_.size() + pairs.size());
  std::ranges::transform(pairs, entries_.end() - std::ssize(pairs), [user](const Event& pair) {
    return Entry{pair.item, user, pair.value};
  });
}

void StripeEncoder::finish(std::span<const uint32_t> item_bounds, EncodedStripe& out) {
  sort_by_item(item_bounds.back());
  out.block_starts.clear();
  out.items.clear();
  sorted_.resize(entries_.size());
  auto begin = entries_.begin();
  for (size_t stripe = 0; stripe + 1 < item_bounds.size(); ++stripe) {
    const auto end =
        std::ranges::lower_bound(begin, entries_.end(), item_bounds[stripe + 1], {}, &Entry::item);
    const auto first = static_cast<uint64_t>(begin - entries_.begin());
    out.block_starts.push_back({first, out.items.size()});
    arrange_block({begin, end}, item_bounds[stripe], sorted_.data() + first, out.items);
    begin = end;
  }

  out.users.resize(sorted_.size());
  out.values.resize(sorted_.size());
  for (size_t at = 0; at < sorted_.size(); ++at) {
    out.users[at] = static_cast<uint16_t>(sorted_[at].user);
    out.values[at] = sorted_[at].value;
  }
  entries_.clear();
}

// A stable radix sort, in as few passes as keep the counters in cache.
void StripeEncoder::sort_by_item(uint32_t items) {
  constexpr int kMaxDigitBits = 17;
  const auto bits = static_cast<int>(std::bit_width(items));
  const int digit_bits = bits <= kMaxDigitBits ? bits : (bits + 1) / 2;
  const uint32_t mask = (1U << digit_bits) - 1;
  sorted_.resize(entries_.size());
  for (int shift = 0; shift < bits; shift += digit_bits) {
    places_.assign(mask + 1, 0);
    for (const Entry& entry : entries_) ++places_[entry.item >> shift & mask];
    std::exclusive_scan(places_.begin(), places_.end(), places_.begin(), 0U);
    for (const Entry& entry : entries_) sorted_[places_[entry.item >> shift & mask]++] = entry;
    entries_.swap(sorted_);
  }
}

void StripeEncoder::arrange_block(std::span<const Entry> block, uint32_t first_item,
                                  Entry* arranged, std::vector<uint16_t>& items) {
  // Whether a fan starts here cannot be predicted, so both lists are written and one is advanced.
  fans_.resize(std::max(fans_.size(), block.size()));
  singles_.resize(fans_.size());
  size_t fans = 0;
  size_t singles = 0;
  for (size_t at = 0; at < block.size();) {
    const size_t fan =
        at + kFanSize <= block.size() && block[at + kFanSize - 1].item == block[at].item;
    fans_[fans] = singles_[singles] = &block[at];
    fans += fan;
    singles += 1 - fan;
    at += 1 + fan * (kFanSize - 1);
  }

  items.resize(items.size() + fans + singles);
  auto item = items.end() - static_cast<ptrdiff_t>(fans + singles);
  const auto emit = [&](const Entry* first, size_t count) {
    *item++ = static_cast<uint16_t>(first->item - first_item);
    for (size_t at = 0; at < count; ++at) *arranged++ = first[at];
  };
  // The kernel reads a fan's rows before it has written the previous fan's, and a fan waits for
  // the last one of its item. So the fans are dealt from four quarters in turn, and neighbours
  // differ in item unless one item has more than half of the block.
  const size_t quarter = (fans + 3) / 4;
  for (size_t turn = 0; turn < quarter; ++turn) {
    for (const size_t part : {0, 2, 1, 3}) {
      if (const size_t at = part * quarter + turn; at < fans) emit(fans_[at], kFanSize);
    }
  }
  for (const Entry* single : std::span(singles_).first(singles)) emit(single, 1);
}

}  // namespace tilemf
