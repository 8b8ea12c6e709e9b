#include "io/store/rating_parts.h"

#include <algorithm>
#include <atomic>
#include <numeric>

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "core/cancellation.h"

namespace tilemf {
namespace {

// In memory, a run should stay in cache. On disk, a stripe's slice of it should be worth a seek.
uint64_t choose_run_size(uint32_t stripes, bool spills, const Workspace& workspace) {
  // A thread holds its run as ratings, a part of them again, and the records.
  constexpr uint64_t kBytesPerRating = 3 * sizeof(Rating);
  const uint64_t wanted = uint64_t{stripes} * (spills ? 4096 : 128);
  const uint64_t affordable =
      workspace.for_threads() / tbb::this_task_arena::max_concurrency() / kBytesPerRating;
  return std::clamp<uint64_t>(std::min(wanted, affordable), 1 << 14, 1 << 30);
}

}  // namespace

RatingParts blocks_of(Ratings ratings, bool with_times) {
  if (!with_times) ratings.times_low = ratings.times_high = {};
  RatingParts parts;
  const auto starts = ratings.block_starts;
  for (size_t at = 1; at < starts.size(); ++at) {
    parts.sizes.push_back(starts[at].rating - starts[at - 1].rating);
  }
  parts.fetch = [ratings](size_t part, std::span<Rating> out) {
    const uint32_t stripes = ratings.items.stripes();
    const Block block =
        ratings.block(static_cast<uint32_t>(part / stripes), static_cast<uint32_t>(part % stripes));
    const uint64_t first = ratings.block_starts[part].rating;
    for (size_t at = 0; at < out.size(); ++at) {
      out[at] = {block.user(at), block.item(at), block.value(at), ratings.time(first + at)};
    }
  };
  return parts;
}

RatingParts as_runs(RatingParts parts, uint32_t stripes, size_t record_bytes,
                    const Workspace& workspace) {
  const uint64_t total = std::reduce(parts.sizes.begin(), parts.sizes.end());
  const uint64_t run_size =
      choose_run_size(stripes, total * record_bytes > workspace.for_log(), workspace);
  RatingParts runs;
  std::vector<size_t> bounds;  // run r has parts [bounds[r], bounds[r + 1])
  for (size_t part = 0; part < parts.sizes.size(); ++part) {
    if (runs.sizes.empty() || runs.sizes.back() + parts.sizes[part] > run_size) {
      runs.sizes.push_back(0);
      bounds.push_back(part);
    }
    runs.sizes.back() += parts.sizes[part];
  }
  bounds.push_back(parts.sizes.size());
  runs.fetch = [parts = std::move(parts), bounds = std::move(bounds)](size_t run,
                                                                      std::span<Rating> out) {
    for (size_t part = bounds[run]; part < bounds[run + 1]; ++part) {
      parts.fetch(part, out.first(parts.sizes[part]));
      parts.release(part);
      out = out.subspan(parts.sizes[part]);
    }
  };
  return runs;
}

void for_each_part(const RatingParts& parts,
                   const std::function<void(size_t part, std::span<Rating>)>& visit) {
  tbb::enumerable_thread_specific<std::vector<Rating>> buffers;
  // Neighbours share a slab, which is freed sooner if they are read together.
  std::atomic<size_t> next = 0;
  tbb::parallel_for(size_t{0}, parts.sizes.size(), [&](size_t /*turn*/) {
    throw_if_cancelled();
    const size_t part = next++;
    const std::span ratings = room_in(buffers.local(), parts.sizes[part]);
    parts.fetch(part, ratings);
    visit(part, ratings);
  });
}

}  // namespace tilemf
