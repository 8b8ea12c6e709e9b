#pragma once

#include <optional>

#include "core/cancellation.h"
#include "parallel/runtime/threads.h"
#include "parallel/schedule/read_ahead.h"
#include "parallel/schedule/schedule.h"

namespace tilemf {

struct PlannedBlock {
  uint32_t user_stripe = 0;
  uint32_t item_stripe = 0;
  std::optional<uint32_t> next_item_stripe;  // of the same pass
  double progress = 0;                       // the part of the epoch that is done
};

// Calls visit(PlannedBlock), which must not throw, for each block of the plan, on this many threads
// of the current arena. Returns the sum of its results, which does not depend on the threads.
template <class Sum, class Visit>
Sum run_plan(const EpochPlan& plan, const Ratings& ratings, Scheduler scheduler, uint32_t threads,
             const Visit& visit) {
  struct alignas(128) Progress {
    Sum sum{};
    uint32_t blocks = 0;
  };
  std::vector<Progress> passes(plan.passes.size());
  EpochRun run(plan, scheduler);
  const ReadAhead ahead(plan, ratings, threads);
  for_each_index(threads, [&](size_t /*worker*/) {
    run.work([&](uint32_t pass, uint32_t user_stripe, uint32_t item_stripe) {
      // Other threads may be waiting for this block, so a cancellation cannot throw here.
      if (is_cancelled()) return;
      ahead.before_block(pass, item_stripe);
      PlannedBlock block{user_stripe, item_stripe, {}, plan.progress(pass)};
      if (const uint32_t next = ++passes[pass].blocks; next < plan.passes[pass].blocks) {
        block.next_item_stripe = plan.item_order[plan.passes[pass].first + next];
      }
      passes[pass].sum += visit(block);
    });
  });
  throw_if_cancelled();
  Sum total{};
  for (const Progress& pass : passes) total += pass.sum;
  return total;
}

}  // namespace tilemf
