#include "io/events/hold_out.h"

#include <cmath>
#include <numeric>

#include "core/error.h"
#include "core/events/repeats.h"
#include "core/events/views.h"
#include "core/random.h"
#include "io/events/for_all_users.h"
#include "io/file/container_format.h"

namespace tilemf {
namespace {

using SelectionKey = std::pair<uint64_t, uint32_t>;

// The n-th smallest key_of(event), counted from 0, and whether any key is smaller. It takes little
// memory, by radix selection: a pass counts the keys by their leading bits, and keeps those of a
// few buckets. If the answer is not among them, the counts tell a second pass where it is. The
// buckets of the first pass are right for keys that are spread evenly over all 64 bits, as hashes
// are.
template <class KeyOf>
std::pair<SelectionKey, bool> nth_key(const Events& events, uint64_t n, uint64_t count,
                                      const KeyOf& key_of) {
  constexpr int kShift = 52;
  constexpr size_t kBuckets = size_t{1} << (64 - kShift);
  struct Tally {
    std::vector<uint64_t> counts = std::vector<uint64_t>(kBuckets);
    std::vector<SelectionKey> kept;
  };
  // The share below a bucket has a standard deviation of 1 / (2 sqrt(count)) at most.
  const auto reach = static_cast<size_t>(2 * kBuckets / std::sqrt(count)) + 1;
  size_t first = std::max(n * kBuckets / count, reach) - reach;
  for (size_t width = 2 * reach;; width = 0) {
    const auto add = [&, first, width](Tally& tally, std::span<const Event> own) {
      for (const Event& event : own) {
        const SelectionKey key = key_of(event);
        ++tally.counts[key.first >> kShift];
        if ((key.first >> kShift) - first <= width) tally.kept.push_back(key);
      }
    };
    Tally all;
    for (const Tally& tally : for_all_users<Tally>(events, add)) {
      std::ranges::transform(tally.counts, all.counts, all.counts.begin(), std::plus());
      all.kept.insert(all.kept.end(), tally.kept.begin(), tally.kept.end());
    }
    const uint64_t below =
        std::reduce(all.counts.begin(), all.counts.begin() + static_cast<ptrdiff_t>(first));
    if (width == 0 || (n >= below && n - below < all.kept.size())) {
      SelectionKey& found = all.kept.at(n - below);
      std::nth_element(all.kept.data(), &found, all.kept.data() + all.kept.size());
      return {found, below > 0 || std::ranges::min(all.kept) < found};
    }
    std::partial_sum(all.counts.begin(), all.counts.end(), all.counts.begin());
    first = std::ranges::upper_bound(all.counts, n) - all.counts.begin();
  }
}

uint64_t distinct_pairs(const Events& events) {
  if (!events.traits.may_repeat) return events.max_size;
  const auto add = [](uint64_t& count, std::span<const Event> own) { count += own.size(); };
  const std::vector counts = for_all_users<uint64_t>(merged_pairs(events), add);
  return std::reduce(counts.begin(), counts.end());
}

uint64_t nth_hash(const Events& events, const PairHash& hash, uint64_t n, uint64_t pairs) {
  const auto key_of = [&](const Event& pair) { return SelectionKey(hash(pair), 0); };
  return nth_key(merged_pairs(events), n, pairs, key_of).first.first;
}

uint64_t rounded_share(uint64_t count, double fraction) {
  return static_cast<uint64_t>(std::round(fraction * static_cast<double>(count)));
}

uint64_t held_out_count(uint64_t count, double fraction) {
  if (count < 2) throw DataError("one rating cannot be split: give at least two");
  return std::clamp<uint64_t>(rounded_share(count, fraction), 1, count - 1);
}

// A view in which mark(events) has set the marks of each user who has two events or more.
template <class Mark>
Events marked_by_user(Events events, Mark mark) {
  events.range.allow_held_out();
  return transformed(std::move(events), [mark](std::span<Event> own) mutable {
    if (own.size() > 1) mark(own);
    return own;
  });
}

}  // namespace

PairHash::PairHash(const Events& events, uint64_t seed)
    : key_(stream_key(seed, Purpose::kSplit)),
      users_(std::make_shared<uint64_t[]>(events.users->size())),
      items_(std::make_shared<uint64_t[]>(events.items->size())) {}

PairHash PairHash::of_ids(const Events& events, uint64_t seed) {
  PairHash hash(events, seed);
  const IdList& users = *events.users;
  const IdList& items = *events.items;
  for (uint32_t row = 0; row < users.size(); ++row) hash.users_[row] = checksum(users[row]);
  // The items' terms are mixed again, or user 1 with item 2 would tie with user 2 with item 1.
  for (uint32_t row = 0; row < items.size(); ++row) hash.items_[row] = mix(checksum(items[row]));
  return hash;
}

PairHash PairHash::of_rows(const Events& events, uint64_t seed) {
  PairHash hash(events, seed);
  for (uint32_t row = 0; row < events.users->size(); ++row) hash.users_[row] = uint64_t{row} << 32;
  std::iota(hash.items_.get(), hash.items_.get() + events.items->size(), 0);
  return hash;
}

uint64_t PairHash::operator()(const Event& event) const {
  return mix(mix(users_[event.user] + items_[event.item]) + key_);
}

Events random_share(const Events& events, const PairHash& hash, double fraction) {
  const uint64_t pairs = distinct_pairs(events);
  const uint64_t end = nth_hash(events, hash, held_out_count(pairs, fraction), pairs);
  return marked_where(events, [hash, end](const Event& event) { return hash(event) < end; });
}

Events random_fold(const Events& events, const PairHash& hash, uint32_t fold, uint32_t folds) {
  const uint64_t pairs = distinct_pairs(events);
  const auto start = [&](uint64_t part) {
    return pairs / folds * part + std::min(part, pairs % folds);
  };
  const uint64_t first = nth_hash(events, hash, start(fold), pairs);
  const uint64_t width = nth_hash(events, hash, start(fold + 1) - 1, pairs) - first;
  return marked_where(events, [=](const Event& event) { return hash(event) - first <= width; });
}

Events share_of_each_user(const Events& events, const PairHash& hash, double fraction) {
  return marked_by_user(events, [hash, fraction, merger = RepeatMerger(),
                                 hashes = std::vector<uint64_t>()](std::span<Event> own) mutable {
    const std::span pairs = merger.merge(own, /*sums=*/false);
    hashes.resize(pairs.size());
    std::ranges::transform(pairs, hashes.begin(), std::cref(hash));
    uint64_t& end = hashes[std::min(rounded_share(pairs.size(), fraction), pairs.size() - 1)];
    std::nth_element(hashes.data(), &end, hashes.data() + hashes.size());
    for (Event& event : own) event.set_held_out(hash(event) < end);
  });
}

Events latest_of_each_user(const Events& events, const PairHash& hash, double amount) {
  const bool has_times = events.traits.has_times;
  return marked_by_user(events, [=, tied = std::vector<Event*>()](std::span<Event> own) mutable {
    const uint64_t wanted =
        amount >= 1 ? rounded_share(1, amount) : rounded_share(own.size(), amount);
    const size_t first = own.size() - std::clamp<uint64_t>(wanted, 1, own.size() - 1);
    for (Event& event : own.subspan(first)) event.set_held_out(true);
    if (!has_times || own[first - 1].when() != own[first].when()) return;
    // The cut falls among events of one time, so as many of those are chosen again by the hash.
    tied.clear();
    size_t chosen = 0;
    const Time edge = own[first].when();
    for (Event& event : std::span(std::ranges::lower_bound(own, edge, {}, &Event::when),
                                  std::ranges::upper_bound(own, edge, {}, &Event::when))) {
      tied.push_back(&event);
      chosen += size_t{event.held_out()};
    }
    std::ranges::stable_sort(tied, {}, [&](const Event* event) { return hash(*event); });
    for (size_t at = 0; at < tied.size(); ++at) tied[at]->set_held_out(at + chosen >= tied.size());
  });
}

std::pair<Time, Time> span_of_times(const Events& events) {
  struct Span {
    void add(Time first, Time last) { *this = {std::min(earliest, first), std::max(latest, last)}; }
    Time earliest{INT64_MAX, kFractionsPerUnit};
    Time latest{INT64_MIN};
  };
  const auto add_user = [](Span& span, std::span<const Event> own) {
    if (!own.empty()) span.add(own.front().when(), own.back().when());
  };
  Span all;
  for (const Span& span : for_all_users<Span>(events, add_user))
    all.add(span.earliest, span.latest);
  return {all.earliest, all.latest};
}

Events from_moment(const Events& events, Time moment) {
  return marked_where(events, [moment](const Event& event) { return event.when() >= moment; });
}

Events latest_share(const Events& events, double fraction) {
  // The times are spread over all 64 bits, so that their leading bits tell them apart.
  const auto earliest = static_cast<uint64_t>(events.range.earliest);
  const int shift = std::countl_zero((events.range.latest - earliest) | 1);
  const auto key_of = [=](const Event& event) {
    return std::pair((event.time - earliest) << shift, uint32_t{event.fraction()});
  };
  const uint64_t size = events.max_size;
  const auto cut = nth_key(events, size - held_out_count(size, fraction), size, key_of);
  // If no time is earlier than the cut, the events at the cut stay for training.
  return marked_where(events,
                      [key_of, first = cut.first, has_earlier = cut.second](const Event& event) {
                        return has_earlier ? key_of(event) >= first : key_of(event) > first;
                      });
}

}  // namespace tilemf
