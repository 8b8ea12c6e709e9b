#include "io/store/merge_repeats.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>
#include <optional>
#include <vector>

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>

#include "core/cancellation.h"
#include "core/error.h"
#include "core/limits.h"
#include "io/text/values.h"

namespace tilemf {
namespace {

// Goes through a stripe user by user, and notes where each item was last seen. A place among the
// present user's ratings means a repeat. That is half the work of sorting the pairs.
class RepeatFinder {
 public:
  static constexpr uint64_t kBytesPerRating = 48;

  explicit RepeatFinder(StorePlan* plan) : plan_(*plan), last_seen_(plan->items.ids.size()) {}

  uint64_t repeats() const { return repeats_; }
  const ValueCodes& sums_seen() const { return sums_seen_; }

  // Returns the first sum that is past the limit, if there is one.
  std::optional<Rating> clean(StripedRatings& all, uint32_t stripe) {
    const bool adds = plan_.census.rule.sums;
    const std::span ratings = all.read_stripe(stripe, ratings_);
    const std::span entries = sort_by_user(ratings, plan_.users, stripe);
    const std::span sums = room_in(sums_, adds ? ratings.size() : 0);
    for (size_t at = 0; at < sums.size(); ++at) sums[at] = ratings[at].value;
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
          if (adds) earlier.value = static_cast<float>(sums[entries[seen].source] += later.value);
          --plan_.users.counts[later.user];
          std::atomic_ref(plan_.items.counts[later.item]).fetch_sub(1, std::memory_order_relaxed);
          later.user = kUnknownRow;
          ++repeats;
        } else {
          seen = at;
        }
      }
      begin = end;
    }
    std::span kept = ratings;
    if (repeats > 0) {
      const auto is_gone = [](const Rating& rating) { return rating.user == kUnknownRow; };
      kept = {ratings.begin(), std::remove_if(ratings.begin(), ratings.end(), is_gone)};
      all.replace_stripe(stripe, kept);
    }
    repeats_ += repeats;
    return adds ? note_sums(kept) : std::nullopt;
  }

 private:
  struct Entry {
    uint32_t item;
    uint32_t source;  // index into the ratings
  };

  std::optional<Rating> note_sums(std::span<const Rating> ratings) {
    for (const Rating& rating : ratings) {
      if (std::abs(rating.value) > kMaxRatingMagnitude) return rating;
      sums_seen_.insert(rating.value);
    }
    return std::nullopt;
  }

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

  StorePlan& plan_;
  uint64_t repeats_ = 0;
  ValueCodes sums_seen_;
  std::vector<Rating> ratings_;
  std::vector<double> sums_;  // by rating; a float would stop counting at 2^24
  std::vector<Entry> entries_;
  std::vector<uint32_t> ends_;       // of each user's entries
  std::vector<uint32_t> last_seen_;  // an index into the entries, by item
};

}  // namespace

void merge_repeats(StripedRatings& ratings, const Workspace& workspace) {
  StorePlan& plan = *ratings.share_plan();
  const uint32_t items = plan.items.ids.size();
  const uint64_t bytes_each =
      plan.users.ratings_in_largest_stripe() * RepeatFinder::kBytesPerRating +
      items * sizeof(uint32_t);
  tbb::enumerable_thread_specific<RepeatFinder> finders(&plan);
  std::vector<std::optional<Rating>> too_large(plan.users.stripes());
  workspace.with_affordable_threads(bytes_each, [&] {
    tbb::parallel_for(0U, plan.users.stripes(), [&](uint32_t stripe) {
      throw_if_cancelled();
      too_large[stripe] = finders.local().clean(ratings, stripe);
    });
  });
  Census& census = plan.census;
  for (const std::optional<Rating>& sum : too_large) {
    if (!sum) continue;
    throw DataError(
        "{}: the ratings of user {} for item {} add up to {}, beyond the limit of {}; scale them "
        "down, or pass {}",
        census.rule.source, quote_for_message(plan.users.ids[sum->user]),
        quote_for_message(plan.items.ids[sum->item]), sum->value, kMaxRatingMagnitude,
        option("duplicates", "latest"));
  }
  ValueCodes sums;
  for (const RepeatFinder& finder : finders) {
    census.merged_repeats += finder.repeats();
    census.ratings -= finder.repeats();
    sums.merge(finder.sums_seen());
  }
  if (census.rule.sums) census.levels = sums.levels();
}

}  // namespace tilemf
