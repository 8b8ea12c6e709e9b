#include "io/store/split_store.h"

#include <array>
#include <atomic>

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>

#include "core/cancellation.h"
#include "core/error.h"
#include "io/store/build_store.h"

namespace tilemf {

SplitStore split_store(const Store& ratings, const HeldOut& held_out, const Workspace& workspace) {
  const Workspace half{workspace.memory / 2, workspace.folder};
  RatingLog train(half);
  RatingLog test(half);
  std::atomic<uint64_t> tested = 0;
  tbb::enumerable_thread_specific<std::array<std::vector<Rating>, 2>> buffers;
  tbb::parallel_for(0U, ratings.users.stripes(), [&](uint32_t stripe) {
    throw_if_cancelled();
    auto& sides = buffers.local();
    for (auto& side : sides) side.clear();
    ratings.for_each_in_stripe(
        stripe, [&](const Rating& rating) { sides[held_out(rating) ? 1 : 0].push_back(rating); });
    train.append(stripe, sides[0], ratings.has_times());
    test.append(stripe, sides[1], ratings.has_times());
    tested += sides[1].size();
  });
  ratings.check_unchanged();
  if (tested == 0 || tested == ratings.size()) {
    throw DataError("the split leaves no {} ratings: change the fraction or the way of splitting",
                    tested == 0 ? "test" : "training");
  }
  const auto build = [&](RatingLog& log) {
    return build_store(std::move(log), *ratings.users.ids, *ratings.items.ids);
  };
  return {build(train), build(test)};
}

}  // namespace tilemf
