#include "io/store/drop_repeats.h"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <vector>

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>

#include "core/cancellation.h"

namespace tilemf {
namespace {

// Goes through a stripe user by user, and notes where each item was last seen. A place among the
// present user's ratings means a repeat. That is half the work of sorting the pairs.
class RepeatFinder {
 public:
  static constexpr uint64_t kBytesPerRating = 40;

  explicit RepeatFinder(uint32_t items) : last_seen_(items) {}

  // Returns the number of ratings dropped.
  size_t clean(StripedRatings& all, uint32_t stripe) {
    const std::span ratings = all.read_stripe(stripe, ratings_);
    const std::span entries = sort_by_user(ratings, all.plan().users, stripe);
    size_t repeats = 0;
    uint32_t begin = 0;
    for (const uint32_t end : ends_) {
      for (uint32_t at = begin; at < end; ++at) {
        const Entry entry = entries[at];
        uint32_t& seen = last_seen_[entry.item];
        // What another stripe left there shows by its item.
        if (seen - begin < at - begin && entries[seen].item == entry.item) [[unlikely]] {
          Rating& earlier = ratings[entries[seen].source];
          Rating& later = ratings[entry.source];
          if (later.time >= earlier.time) earlier = later;
          later.user = kUnknownRow;
          ++repeats;
        } else {
          seen = at;
        }
      }
      begin = end;
    }
    if (repeats > 0) {
      const auto gone = std::remove_if(ratings.begin(), ratings.end(), [](const Rating& rating) {
        return rating.user == kUnknownRow;
      });
      all.replace_stripe(stripe, {ratings.begin(), gone});
    }
    return repeats;
  }

 private:
  struct Entry {
    uint32_t item;
    uint32_t source;  // index into the ratings
  };

  std::span<Entry> sort_by_user(std::span<const Rating> ratings, const PlannedAxis& users,
                                uint32_t stripe) {
    const uint32_t first = users.bounds[stripe];
    const auto counts = std::span(users.counts).subspan(first, users.bounds[stripe + 1] - first);
    ends_.resize(counts.size());
    std::exclusive_scan(counts.begin(), counts.end(), ends_.begin(), 0U);
    const std::span entries = room_in(entries_, ratings.size());
    for (uint32_t at = 0; at < ratings.size(); ++at) {
      entries[ends_[ratings[at].user - first]++] = {ratings[at].item, at};
    }
    return entries;
  }

  std::vector<Rating> ratings_;
  std::vector<Entry> entries_;
  std::vector<uint32_t> ends_;       // of each user's entries
  std::vector<uint32_t> last_seen_;  // an index into the entries, by item
};

}  // namespace

uint64_t drop_repeats(StripedRatings& ratings, const Workspace& workspace) {
  const StorePlan& plan = ratings.plan();
  const uint32_t items = plan.items.ids.size();
  const uint64_t bytes_each =
      plan.users.ratings_in_largest_stripe() * RepeatFinder::kBytesPerRating +
      items * sizeof(uint32_t);
  std::atomic<uint64_t> repeats = 0;
  workspace.with_affordable_threads(bytes_each, [&] {
    tbb::enumerable_thread_specific<RepeatFinder> finders(items);
    tbb::parallel_for(0U, plan.users.stripes(), [&](uint32_t stripe) {
      throw_if_cancelled();
      repeats += finders.local().clean(ratings, stripe);
    });
  });
  return repeats;
}

}  // namespace tilemf
