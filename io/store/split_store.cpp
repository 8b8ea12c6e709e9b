// A side's rows follow from its counts. So one pass counts both sides, a second sorts each into its
// own stripes and releases the source, and then the stripes are encoded.

#include "io/store/split_store.h"

#include <array>
#include <numeric>
#include <optional>

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>

#include "core/error.h"
#include "io/store/build_store.h"
#include "io/store/merge_repeats.h"
#include "io/store/striped_ratings.h"

namespace tilemf {
namespace {

// Ratings in which no pair is repeated.
struct DistinctRatings {
  RatingParts parts;
  const IdList& users;
  const IdList& items;
  bool has_times;
  bool has_values;
};

enum SplitSide : size_t { kTrainSide, kTestSide, kSplitSides };

// Calls visit(side, part, ratings) for both sides of each part.
template <class Visit>
void for_each_side(const RatingParts& parts, const HeldOut& held_out, const Visit& visit) {
  tbb::enumerable_thread_specific<std::vector<Rating>> buffers;
  for_each_part(parts, [&](size_t part, std::span<Rating> ratings) {
    // The side cannot be predicted, so both are written and one is advanced.
    const std::span test = room_in(buffers.local(), ratings.size());
    size_t trained = 0;
    size_t tested = 0;
    for (const Rating& rating : ratings) {
      const size_t held = held_out(rating) ? 1 : 0;
      ratings[trained] = test[tested] = rating;
      tested += held;
      trained += 1 - held;
    }
    visit(kTrainSide, part, ratings.first(trained));
    visit(kTestSide, part, test.first(tested));
  });
}

std::array<Census, kSplitSides> count_sides(const DistinctRatings& source,
                                            const HeldOut& held_out) {
  std::array<CensusTaker, kSplitSides> takers;
  for_each_side(source.parts, held_out,
                [&](SplitSide side, size_t /*part*/, std::span<Rating> ratings) {
                  takers[side].add(ratings, source.has_times);
                });
  return {takers[kTrainSide].finish(source.users.size(), source.items.size()),
          takers[kTestSide].finish(source.users.size(), source.items.size())};
}

// `check_source` is called after each pass over the source.
SplitStore split_parts(const DistinctRatings& source, const HeldOut& held_out,
                       const TapeBudget& budget, const Workspace& workspace,
                       const std::function<void()>& check_source) {
  auto censuses = count_sides(source, held_out);
  check_source();
  for (Census& census : censuses) census.rule.has_values = source.has_values;
  if (censuses[kTrainSide].ratings == 0 || censuses[kTestSide].ratings == 0) {
    throw DataError("the split leaves no {} ratings: change the fraction or the way of splitting",
                    censuses[kTestSide].ratings == 0 ? "test" : "training");
  }
  std::array<std::optional<StripedRatings>, kSplitSides> sides;
  tbb::parallel_for(size_t{0}, sides.size(), [&](size_t side) {
    sides[side].emplace(StorePlan(std::move(censuses[side]), source.users, source.items), budget);
  });
  auto& [train, test] = sides;
  const uint32_t stripes = train->plan().users.stripes() + test->plan().users.stripes();
  for_each_side(as_runs(source.parts, stripes, train->record_bytes(), workspace), held_out,
                [&](SplitSide side, size_t run, std::span<Rating> ratings) {
                  sides[side]->add_run(run, ratings);
                });
  check_source();
  train->close();
  test->close();

  const bool spill =
      train->plan().column_bytes() + test->plan().column_bytes() > workspace.for_columns();
  SplitStore split;
  split.test = build_store(*test, workspace, spill);
  test.reset();
  split.train = build_store(*train, workspace, spill);
  return split;
}

HeldOut random_share_of(const RatingParts& parts, double fraction, uint64_t seed) {
  const auto pass = [&](const RatingVisitor& visit) {
    for_each_part(parts, [&](size_t /*part*/, std::span<Rating> ratings) { visit(ratings); });
  };
  return random_share(std::reduce(parts.sizes.begin(), parts.sizes.end()), pass, fraction, seed);
}

}  // namespace

SplitStore split_store(const Store& ratings, const HeldOut& held_out, const Workspace& workspace) {
  return split_parts({blocks_of(ratings, true), *ratings.users.ids, *ratings.items.ids,
                      ratings.has_times(), ratings.stats.has_values},
                     held_out, TapeBudget(workspace), workspace,
                     [&] { ratings.check_unchanged(); });
}

SplitStore hold_out(const Store& ratings, double fraction, uint64_t seed,
                    const Workspace& workspace) {
  const DistinctRatings source{blocks_of(ratings, false), *ratings.users.ids, *ratings.items.ids,
                               false, ratings.stats.has_values};
  return split_parts(source, random_share_of(source.parts, fraction, seed), TapeBudget(workspace),
                     workspace, [&] { ratings.check_unchanged(); });
}

SplitStore hold_out(RatingLog log, const IdList& users, const IdList& items, double fraction,
                    uint64_t seed, uint64_t& duplicates) {
  const Workspace workspace = log.workspace();
  const TapeBudget budget = log.budget();
  // A pair's lot goes by its rows in the whole store, so that much of the store is needed.
  StripedRatings whole(std::move(log), users, items);
  merge_repeats(whole, workspace);
  const Census& census = whole.plan().census;
  duplicates = census.merged_repeats;
  const DistinctRatings source{whole.runs(), whole.plan().users.ids, whole.plan().items.ids, false,
                               census.rule.has_values};
  return split_parts(source, random_share_of(source.parts, fraction, seed), budget, workspace,
                     [] {});
}

}  // namespace tilemf
