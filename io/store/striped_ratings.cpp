#include "io/store/striped_ratings.h"

#include <algorithm>

namespace tilemf {
namespace {

// Calls visit(user, ratings) for each stretch of one user's ratings. Most sources have long ones,
// and a counter in memory is slow to step for each rating in turn.
template <class Visit>
void for_each_stretch(std::span<const Rating> ratings, const Visit& visit) {
  for (auto first = ratings.begin(), end = first; first != ratings.end(); first = end) {
    const uint32_t user = first->user;
    while (++end != ratings.end() && end->user == user) continue;
    visit(user, std::span(first, end));
  }
}

}  // namespace

StripedRatings::StripedRatings(StorePlan plan, const TapeBudget& budget)
    : plan_(std::make_shared<StorePlan>(std::move(plan))), tape_(budget) {
  const std::vector<uint32_t>& bounds = plan_->users.bounds;
  std::vector<UserPlace> by_row;
  uint32_t most_rows = 0;
  for (uint32_t stripe = 0; stripe < plan_->users.stripes(); ++stripe) {
    const uint32_t rows = bounds[stripe + 1] - bounds[stripe];
    for (uint32_t row = 0; row < rows; ++row) by_row.push_back({stripe, row});
    most_rows = std::max(most_rows, rows);
  }
  user_places_.reserve(plan_->users.rows.size());
  for (const uint32_t row : plan_->users.rows) user_places_.push_back(by_row[row]);
  RatingRange range = plan_->census.range;
  // Sums are written over the records, and can have any bits.
  if (plan_->census.rule.sums) range.merge({0, UINT32_MAX, UINT32_MAX});
  format_ = {most_rows, plan_->items.ids.size(), range, plan_->census.has_times};
}

StripedRatings::StripedRatings(RatingLog log, const IdList& users, const IdList& items)
    : StripedRatings(StorePlan(log.close(users.size(), items.size()), users, items), log.budget()) {
  for_each_part(as_runs(log.batches(), plan_->users.stripes(), record_bytes(), log.workspace()),
                [&](size_t run, std::span<Rating> ratings) { add_run(run, ratings); });
  close();
}

void StripedRatings::add_run(size_t number, std::span<Rating> ratings) {
  const uint32_t stripes = plan_->users.stripes();
  const UserPlace* const user_places = user_places_.data();
  Run run{std::vector<Slice>(stripes), {}};
  for (Rating& rating : ratings) rating.item = plan_->items.rows[rating.item];
  for_each_stretch(ratings, [&](uint32_t user, std::span<const Rating> stretch) {
    run.slices[user_places[user].stripe].size += static_cast<uint32_t>(stretch.size());
  });

  const std::span records = room_in(scratch_.local(), bytes_of(ratings.size(), stripes));
  std::vector<std::byte*> ends(stripes);
  for (uint32_t stripe = 0, start = 0; stripe < stripes; start += run.slices[stripe++].size) {
    run.slices[stripe].start = start;
    ends[stripe] = records.data() + offset_of(run, stripe);
  }
  const RecordFormat format = format_;  // which the writes below cannot alias
  for_each_stretch(ratings, [&](uint32_t user, std::span<const Rating> stretch) {
    const UserPlace place = user_places[user];
    std::byte* record = ends[place.stripe];
    for (const Rating& rating : stretch) {
      format.pack({place.row, rating.item, rating.value, rating.time}, record);
      record += format.bytes();
    }
    ends[place.stripe] = record;
  });

  run.extent = tape_.append(records);
  const std::scoped_lock lock(mutex_);
  runs_.resize(std::max(runs_.size(), number + 1));
  runs_[number] = std::move(run);
}

void StripedRatings::close() {
  tape_.close();
  scratch_.clear();
  user_places_ = std::vector<UserPlace>();
  plan_->users.rows = std::vector<uint32_t>();
  plan_->items.rows = std::vector<uint32_t>();
}

std::span<Rating> StripedRatings::read_stripe(uint32_t stripe, std::vector<Rating>& buffer) {
  size_t size = 0;
  for (const Run& run : runs_) size += run.slices[stripe].size;
  const std::span ratings = room_in(buffer, size);
  std::vector<std::byte>& scratch = scratch_.local();
  std::span left = ratings;
  for (size_t at = 0; at < runs_.size(); ++at) {
    // Slices are too short for the processor to find them in time.
    if (constexpr size_t kAhead = 2; at + kAhead < runs_.size()) {
      const Run& later = runs_[at + kAhead];
      later.extent.prefetch(offset_of(later, stripe), bytes_of(later.slices[stripe].size, 0));
    }
    const Run& run = runs_[at];
    const size_t count = run.slices[stripe].size;
    if (count == 0) continue;
    format_.unpack_all(run.extent.read(offset_of(run, stripe), bytes_of(count, 1), scratch),
                       plan_->users.bounds[stripe], left.first(count));
    left = left.subspan(count);
  }
  return ratings;
}

void StripedRatings::replace_stripe(uint32_t stripe, std::span<const Rating> ratings) {
  for (Run& run : runs_) {
    uint32_t& count = run.slices[stripe].size;
    count = static_cast<uint32_t>(std::min<size_t>(count, ratings.size()));
    if (count == 0) continue;
    const std::span records = room_in(scratch_.local(), bytes_of(count, 1));
    format_.pack_all(ratings.first(count), plan_->users.bounds[stripe], records.data());
    run.extent.write(offset_of(run, stripe), records);
    ratings = ratings.subspan(count);
  }
}

RatingParts StripedRatings::runs() {
  RatingParts parts;
  for (const Run& run : runs_) {
    size_t& size = parts.sizes.emplace_back();
    for (const Slice& slice : run.slices) size += slice.size;
  }
  parts.fetch = [this](size_t part, std::span<Rating> out) {
    const Run& run = runs_[part];
    const uint32_t last = plan_->users.stripes() - 1;
    const size_t bytes = offset_of(run, last) + bytes_of(run.slices[last].size, 1);
    const std::byte* const records = run.extent.read(0, bytes, scratch_.local());
    for (uint32_t stripe = 0; stripe <= last; ++stripe) {
      const size_t count = run.slices[stripe].size;
      format_.unpack_all(records + offset_of(run, stripe), plan_->users.bounds[stripe],
                         out.first(count));
      out = out.subspan(count);
    }
  };
  parts.release = [this](size_t part) { runs_[part] = {}; };
  return parts;
}

}  // namespace tilemf
